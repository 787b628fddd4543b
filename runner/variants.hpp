// The members of a sweep, as its options name them.
#pragma once

#include <utility>

#include "runner/commands.hpp"

namespace ganglion::runner {

struct Variant {
  std::vector<std::pair<std::string, std::string>> settings;  // an address and its value for each --vary
  std::int64_t repeat = 0;
};

// Every combination, each repeated. The first --vary changes most slowly.
std::vector<Variant> list_variants(const SweepOptions& options);

// "runs/best-3.csv" for "runs/best.csv" and the third member.
std::string numbered_file(const std::string& path, std::size_t member);

}  // namespace ganglion::runner
