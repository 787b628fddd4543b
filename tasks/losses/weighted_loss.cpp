#include "tasks/losses/weighted_loss.hpp"

#include "kernels/math/sums.hpp"

namespace ganglion::tasks {
namespace {

// What smoothing adds to each target. Under a sigmoid each value has two classes of its own.
float smoothing_floor(const WeightedLoss& loss) {
  const int classes = loss.term == kernels::LossTerm::sigmoid_cross_entropy ? 2 : loss.input.value.columns();
  return loss.smoothing / static_cast<float>(classes);
}

template <class Kernel>
void add_weighted_delta(Commands& commands, const WeightedLoss& loss, const BlockRef& delta) {
  if (!delta) return;
  commands.launch(Kernel{loss.input.value, loss.target.value, loss.class_weights, loss.factors, loss.scale, delta,
                         loss.term, loss.threshold, 1 - loss.smoothing, smoothing_floor(loss), loss.weight_of_no},
                  loss.input.value);
}

}  // namespace

void WeightedLoss::forward(Commands& commands) const {
  if (spread_weights)
    commands.launch(kernels::SpreadWeight{weights, spread_weights}, weights.size(), factors.size() / weights.size());
  commands.launch(kernels::WeighRows{.target = target.value,
                                     .class_weights = class_weights,
                                     .weights = spread_weights ? spread_weights : weights,
                                     .factor = factors,
                                     .count = counts,
                                     .counts_class = counts_class ? 1 : 0},
                  input.value);
  commands.launch(kernels::WeightedRowLoss{input.value, target.value, class_weights, factors, row_losses, term,
                                           threshold, 1 - smoothing, smoothing_floor(*this), weight_of_no},
                  input.value);
  commands.launch(kernels::Average{.totals = row_losses, .counts = counts, .average = value}, 1, row_losses.size());
}

void WeightedLoss::backward(Commands& commands) const {
  if (!input.delta && !target.delta) return;
  if (ranks != nullptr) {
    commands.clear(count);
    commands.launch(kernels::AddSum{.input = counts, .total = count}, 1, counts.size());
    commands.sum_over_ranks(*ranks, {count});
  }
  const BlockRef& all = ranks != nullptr ? count : counts;
  commands.launch(kernels::InverseCount{all, scale, static_cast<float>(commands.window())}, 1, all.size());
  add_weighted_delta<kernels::WeightedInputDelta>(commands, *this, input.delta);
  add_weighted_delta<kernels::WeightedTargetDelta>(commands, *this, target.delta);
}

}  // namespace ganglion::tasks
