// Steps over the test data with learning off. It starts from fresh cursors and states, and `finish` brings back the
// run's own.
#pragma once

#include "engine/runtime/devices/backend.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

class TestPass {
 public:
  // The `wanted` blocks can be read from the memory after each step.
  TestPass(const Model& model, const Backend& backend, Memory& memory, const std::vector<BlockRef>& wanted);

  void step() { executor_->run(1); }
  void finish();  // throws a Halt if a node ran into one of its limits, such as a full cache

  static std::int64_t steps_for(const DataSource& source) { return ceil_div(source.test_rows, source.batch); }

  // The last batch wraps around, and the rows that come a second time must not count.
  static std::int64_t new_samples(const DataSource& source, std::int64_t step);

 private:
  const Model& model_;
  Memory& memory_;
  std::vector<Block> blocks_;  // the model's, and then the plan's own
  std::optional<Memory> with_own_blocks_;
  Plan plan_;
  std::unique_ptr<Executor> executor_;
  std::map<BlockId, Array> saved_;
};

}  // namespace ganglion
