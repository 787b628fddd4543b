#include "tasks/layers/attention.hpp"

#include "kernels/layers/softmax.hpp"

namespace ganglion::tasks {
namespace {

void rotate(Commands& commands, const Rotation& task, const BlockRef& from, const BlockRef& to, float direction) {
  commands.launch(
      kernels::Rotate{from, task.turns, to, from.length(1), from.columns(), task.count, task.head_size, direction}, to);
}

}  // namespace

void Rotation::forward(Commands& commands) const { rotate(commands, *this, input.value, output.value, 1); }
void Rotation::backward(Commands& commands) const { rotate(commands, *this, output.delta, input.delta, -1); }

void Attention::forward(Commands& commands) const {
  commands.launch(kernels::Attend{queries.value, pairs.value, lengths, mixed.value, log_totals, shape}, log_totals);
}

void Attention::backward(Commands& commands) const {
  commands.launch(kernels::AttendBackward{queries.value, pairs.value, lengths, mixed.value, log_totals, mixed.delta,
                                          queries.delta, pairs.delta, shape},
                  log_totals.rows(), shape.queries + shape.keys);
}

void TimeSteps::execute(Commands& commands) const {
  commands.launch(
      kernels::CountTimeSteps{reset, steps, slot, filled, overflow, reset && reset.size() > 1 ? 1 : 0, slots}, steps);
}

void CachedAttention::forward(Commands& commands) const {
  time.execute(commands);
  commands.launch(kernels::Remember{pairs.value, time.slot, cache.value, shape}, pairs.value);
  commands.launch(kernels::MatchSlots{queries.value, cache.value, time.slot, time.filled, turns, scores.value, shape, 0,
                                      shape.scale(), kernels::lowest_float},
                  scores.value);
  commands.launch(kernels::Softmax{scores.value, shares.value, kernels::SoftmaxForm::plain}, shares.value);
  commands.launch(
      kernels::MixSlots{shares.value, cache.value, time.slot, time.filled, {}, mixed.value, shape, shape.width(), 1},
      mixed.value);
}

void CachedAttention::backward(Commands& commands) const {
  commands.launch(
      kernels::MatchSlots{
          mixed.delta, cache.value, time.slot, time.filled, {}, shares.delta, shape, shape.width(), 1, 0},
      shares.delta);
  commands.clear(scores.delta);
  commands.launch(kernels::SoftmaxBackward{shares.value, shares.delta, scores.delta, kernels::SoftmaxForm::plain},
                  shares.value);
  commands.launch(kernels::MixSlots{scores.delta, cache.value, time.slot, time.filled, turns, queries.delta, shape, 0,
                                    shape.scale()},
                  queries.delta);
  commands.launch(
      kernels::AddToSlots{queries.value, scores.delta, shares.value, mixed.delta, time.slot, turns, cache.delta, shape},
      cache.delta);
  commands.launch(kernels::RememberBackward{cache.delta, time.slot, pairs.delta, shape}, pairs.delta);
}

}  // namespace ganglion::tasks
