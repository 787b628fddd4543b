// What a run leaves behind, and how two of them compare.
#pragma once

#include "tests/harness/cases.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {

using Blocks = std::map<std::string, Array>;

Blocks readable_blocks(Simulation& simulation);

struct Outcome {
  Blocks start;
  Blocks end;
};

// Runs each count of steps in turn, and fails the test if a guard word changes.
Outcome run(const std::string& project, const SimulationOptions& options, const std::vector<int>& launches);

// Every block of `actual` is bit for bit as in `expected`.
void expect_identical(const Outcome& expected, const Outcome& actual);

// A block is judged by its change over the run, so that a wrong gradient cannot hide behind a weight's start.
void expect_close(const Outcome& expected, const Outcome& actual, double tolerance);

struct TrialName {
  std::string operator()(const testing::TestParamInfo<Trial>& info) const { return info.param.name(); }
};

}  // namespace ganglion::test
