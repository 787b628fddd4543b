#include "engine/compiler/passes/adaptation.hpp"

#include <algorithm>

#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"

namespace ganglion {
namespace {

// A small loop is better off as one kernel, and one over time moves its blocks.
bool is_worth_adapting(const Command& nested) {
  constexpr std::int64_t least_work = std::int64_t{1} << 28U;
  const Repeat* loop = nested.repeat();
  if (loop == nullptr) return true;
  bool convolves = false;
  resident::for_each_plain_command(
      loop->body, [&](const Command& command) { convolves = convolves || command.convolve() != nullptr; });
  return convolves || (loop->shifts.empty() && !loop->tiling && work_of(loop->body) >= least_work);
}

}  // namespace

void adapt_to_device(Program& program, std::vector<Block>& blocks, const Passes& passes, const Target& target) {
  if (!passes.fuse) return;
  // Or the zeros of each gradient would be copied to its shadow.
  if (passes.store_first) store_first(program);
  for (Command& command : program) {
    if (command.body() == nullptr || !is_worth_adapting(command)) continue;
    Program body = std::move(*command.body());
    adapt_to_device(body, blocks, passes, target);
    command = resident::with_body(command, std::move(body));
  }
  put_channels_last(program, blocks, target);
  sum_in_bands(program, blocks, target);
  if (target.has_blas && target.chip.has_tensor_cores && target.precision == Precision::bf16)
    store_in_bf16(program, blocks);
}

}  // namespace ganglion
