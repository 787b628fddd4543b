// The members of a sweep, as its options name them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/project/graph.hpp"
#include "runner/commands/commands.hpp"

namespace ganglion::runner {

// An address and its value for each option that varies one.
using Variant = std::vector<std::pair<std::string, std::string>>;

struct Design {
  std::vector<Variant> variants;  // every combination: the first --vary changes most slowly, and the samples fastest
  std::size_t repeats;

  std::size_t members() const { return variants.size() * repeats; }
  const Variant& variant_of(std::size_t member) const { return variants[member / repeats]; }

  // "member 3, net.rate=0.1"
  std::string name_of(std::size_t member) const;

  // With the member's settings and seed.
  ProjectOptions project_of(std::size_t member, ProjectOptions common) const;
};

// The graph gives the seed of the random draws, and says which properties are whole numbers.
Design design_sweep(const SweepOptions& options, const Graph& graph);

// "a=1, b=2"
std::string variant_text(const Variant& variant);

// "runs/best-3.csv" for "runs/best.csv" and the third member, and "logs/3/" for the folder "logs/".
std::string numbered_file(const std::string& path, std::size_t member);

}  // namespace ganglion::runner
