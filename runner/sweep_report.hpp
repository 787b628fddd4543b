// What a sweep prints on standard output.
#pragma once

#include "runner/report.hpp"
#include "runner/variants.hpp"

namespace ganglion::runner {

struct MemberReport {
  Variant variant;
  std::int64_t seed;
  Report report;
};

std::string json_text(const std::vector<MemberReport>& members);
std::string plain_text(const std::vector<MemberReport>& members);

}  // namespace ganglion::runner
