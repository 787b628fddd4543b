#pragma once

#include <vector>

#include "engine/plan.hpp"

namespace ganglion::cpu {

// Divides a job into regions for threads to share. The division depends on shapes alone, so neither the number of
// threads nor what is fused changes the order of a sum.
std::vector<Region> divide(const Job& job);

}  // namespace ganglion::cpu
