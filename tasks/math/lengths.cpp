#include "tasks/math/lengths.hpp"

#include "kernels/math/lengths.hpp"
#include "kernels/signals/assertion.hpp"

namespace ganglion::tasks {
namespace {

void add_reversed(Commands& commands, const BlockRef& from, const BlockRef& lengths, const BlockRef& to) {
  commands.launch(kernels::AddReversedCounted{from, lengths, to, to.length(1), to.columns()}, to.rows(), to.columns());
}

}  // namespace

void CheckLengths::execute(Commands& commands) const {
  commands.launch(kernels::IsLength{lengths, are_sound}, 1, lengths.size());
  commands.launch(kernels::Check{are_sound, runs, failed_run, 0}, 1, lengths.size());
}

void LastCountedStep::forward(Commands& commands) const {
  const int features = input.value.columns();
  commands.launch(kernels::TakeLastCounted{input.value, lengths, output.value, input.value.length(1), features},
                  output.value.rows(), features);
}

void LastCountedStep::backward(Commands& commands) const {
  if (!input.delta) return;
  const int features = input.value.columns();
  commands.launch(kernels::AddToLastCounted{output.delta, lengths, input.delta, input.value.length(1), features},
                  input.value.rows(), features);
}

void ReverseCountedSteps::forward(Commands& commands) const {
  commands.clear(output.value);
  add_reversed(commands, input.value, lengths, output.value);
}

void ReverseCountedSteps::backward(Commands& commands) const {
  if (input.delta) add_reversed(commands, output.delta, lengths, input.delta);
}

void CountedSteps::forward(Commands& commands) const {
  const int rows = lengths.size() * steps;
  commands.launch(kernels::KeepCounted{input.value, lengths, output.value, steps, pads_with_nan ? 1 : 0}, rows,
                  input.value.size() / rows);
}

void CountedSteps::backward(Commands& commands) const {
  if (!input.delta) return;
  const int rows = lengths.size() * steps;
  commands.launch(kernels::AddCounted{output.delta, lengths, input.delta, steps}, rows, input.value.size() / rows);
}

void RewindState::execute(Commands& commands) const {
  commands.launch(kernels::RewindToLength{before, lengths, state, before.length(1), state.columns()}, state.rows(),
                  state.columns());
}

}  // namespace ganglion::tasks
