#include "engine/runtime/test_pass.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "engine/compiler/passes/adaptation.hpp"
#include "engine/runtime/assertions.hpp"
#include "engine/runtime/devices/recording.hpp"

namespace ganglion {

TestPass::TestPass(const Model& model, const Backend& backend, Memory& memory, const std::vector<BlockRef>& wanted)
    : model_(model), memory_(memory), blocks_(model.blocks) {
  std::vector<bool> kept(model.blocks.size());
  for (const BlockRef& block : wanted) {
    if (block) kept[block.id()] = true;
  }
  Passes passes = backend.passes;
  passes.overlap = false;
  // Each batch's figures are read back, so a loop on the chip would gain nothing.
  Target target = backend.target(model.graph.precision);
  target.resident_threads = 0;
  Program program = record_for(backend, model, Purpose::evaluation);
  adapt_to_device(program, blocks_, passes, target);
  plan_ = make_plan(std::move(program), blocks_, kept, passes, target);
  executor_ =
      backend.device->prepare(plan_, with_own_blocks_.emplace(memory, blocks_),
                              backend.executor == ExecutorKind::resident ? ExecutorKind::graph : backend.executor);

  for (const Phase& phase : plan_.phases) {
    for_each_operand(phase, [&](const Operand& operand) {
      const Role role = blocks_[operand.block].role;
      if (!operand.writes() || saved_.contains(operand.block) || plan_.lifetimes.contains(operand.block) ||
          role == Role::scratch)
        return;
      saved_.emplace(operand.block, memory.read(operand.block));
      if (role == Role::state) memory.reset(operand.block);
    });
  }
}

void TestPass::finish() {
  std::optional<std::string> failure;
  for (NodeId id = 0; id < std::ssize(model_.nodes) && !failure; ++id) {
    const std::optional<Assertion>& assertion = model_.nodes[id].io.assertion;
    if (assertion && saved_.contains(assertion->failed_run.id()) && !assertion->is_users_test)
      failure = failure_of(model_, id, memory_);
  }
  for (const auto& [block, values] : saved_) memory_.write(block, values);
  if (failure) throw Halt(*failure);
}

std::int64_t TestPass::new_samples(const DataSource& source, std::int64_t step) {
  return std::clamp<std::int64_t>(source.test_rows - step * source.batch, 0, source.batch);
}

}  // namespace ganglion
