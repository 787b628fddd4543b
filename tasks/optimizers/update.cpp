#include "tasks/optimizers/update.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/math/sums.hpp"
#include "kernels/optimizers/optimizers.hpp"
#include "kernels/optimizers/regularization.hpp"

namespace ganglion::tasks {
namespace {

float logarithm(double beta) { return static_cast<float>(std::log(std::max(beta, 1e-30))); }
float one_minus(double smoothing) { return static_cast<float>(1 - smoothing); }

}  // namespace

void ScheduleRate::execute(Commands& commands) const {
  commands.launch(kernels::ScheduleRate{.base_rate = base_rate,
                                        .updates = updates,
                                        .rate = optimizer.rate,
                                        .curve = curve,
                                        .warmup_steps = warmup_steps,
                                        .decay_steps = decay_steps,
                                        .decay_factor = decay_factor,
                                        .final_rate = final_rate},
                  updates);
  if (!optimizer.is_adam()) return;
  commands.launch(kernels::CorrectAdam{.updates = updates,
                                       .rate = optimizer.rate,
                                       .step_size = optimizer.step_size,
                                       .deviation_scale = optimizer.deviation_scale,
                                       .log_beta1 = logarithm(optimizer.beta1),
                                       .log_beta2 = logarithm(optimizer.smoothing)},
                  updates);
}

void MeasureGradient::execute(Commands& commands) const {
  commands.launch(kernels::SumSquares{.input = gradient, .total = row_squares}, gradient);
  commands.launch(kernels::AddSum{.input = row_squares, .total = squared_norm}, 1, row_squares.size());
}

void UpdateWeight::execute(Commands& commands) const {
  const Optimizer& o = optimizer;
  const BlockRef& w = weight.value;
  const BlockRef& g = weight.delta;
  const auto launch = [&](const auto& kernel) { commands.launch(kernel, w); };

  if (o.clip_norm > 0) launch(kernels::ClipNorm{.squared_norm = o.squared_norm, .gradient = g, .limit = o.clip_norm});
  if (o.clip_value > 0) launch(kernels::ClipValue{.gradient = g, .limit = o.clip_value});
  if (penalized && (o.l1 > 0 || o.l2 > 0))
    launch(kernels::Penalize{.weight = w, .gradient = g, .l1 = o.l1, .l2 = o.l2});
  if (o.weight_decay > 0) launch(kernels::Decay{.rate = o.rate, .weight = w, .decay = o.weight_decay});

  if (o.is_adam()) {
    return launch(kernels::Adam{.step_size = o.step_size,
                                .deviation_scale = o.deviation_scale,
                                .gradient = g,
                                .mean = mean,
                                .mean_square = mean_square,
                                .weight = w,
                                .one_minus_beta1 = one_minus(o.beta1),
                                .one_minus_beta2 = one_minus(o.smoothing),
                                .epsilon = o.epsilon});
  }
  if (o.method == Method::rmsprop) {
    launch(kernels::RmsProp{.gradient = g,
                            .mean_square = mean_square,
                            .direction = direction,
                            .one_minus_beta = one_minus(o.smoothing),
                            .epsilon = o.epsilon});
  } else if (o.method == Method::adadelta) {
    launch(kernels::Adadelta{.gradient = g,
                             .mean_square = mean_square,
                             .mean_square_step = mean_square_step,
                             .direction = direction,
                             .one_minus_beta = one_minus(o.smoothing),
                             .epsilon = o.epsilon});
  }
  const BlockRef& plain = direction ? direction : g;
  if (velocity) launch(kernels::Momentum{.direction = plain, .velocity = velocity, .momentum = o.momentum});
  launch(kernels::Descend{.rate = o.rate, .direction = velocity ? velocity : plain, .weight = w});
}

}  // namespace ganglion::tasks
