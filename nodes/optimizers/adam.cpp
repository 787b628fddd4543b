#include <algorithm>
#include <cmath>

#include "kernels/optimizers/adam.hpp"
#include "nodes/optimizers/optimizer_type.hpp"

namespace ganglion::nodes {
namespace {

float logarithm(double beta) { return static_cast<float>(std::log(std::max(beta, 1e-30))); }

UpdateRule build_adam(const OptimizerSetup& setup) {
  const BlockRef step_size = setup.network.add_block("step_size" + setup.suffix, Role::scratch, {1});
  const BlockRef deviation_scale = setup.network.add_block("deviation_scale" + setup.suffix, Role::scratch, {1});
  const kernels::CorrectAdam correct{.updates = setup.updates,
                                     .rate = setup.rate,
                                     .step_size = step_size,
                                     .deviation_scale = deviation_scale,
                                     .log_beta1 = logarithm(setup.settings.at("beta1")),
                                     .log_beta2 = logarithm(setup.settings.at("beta2"))};
  setup.network.add_task("schedule", Stage::measure, [correct](Commands& commands) { commands.launch(correct, 1, 1); });

  UpdateRule rule{.state = {"mean", "mean_square"}};
  rule.record = [step_size, deviation_scale, settings = setup.settings](const WeightUpdate& update) {
    update.launch(kernels::Adam{.step_size = step_size,
                                .deviation_scale = deviation_scale,
                                .gradient = update.gradient,
                                .mean = update.blocks.at("mean"),
                                .mean_square = update.blocks.at("mean_square"),
                                .weight = update.weight,
                                .one_minus_beta1 = one_minus(settings.at("beta1")),
                                .one_minus_beta2 = one_minus(settings.at("beta2")),
                                .epsilon = static_cast<float>(settings.at("epsilon"))});
  };
  return rule;
}

UpdateRule build_adamw(const OptimizerSetup& setup) {
  const auto decay = static_cast<float>(setup.settings.at("weight_decay"));
  UpdateRule rule = build_adam(setup);
  rule.record = [adam = rule.record, rate = setup.rate, decay](const WeightUpdate& update) {
    if (decay > 0) update.launch(kernels::Decay{.rate = rate, .weight = update.weight, .decay = decay});
    adam(update);
  };
  return rule;
}

}  // namespace

OptimizerType adam() {
  const Hyperparameter beta1{"beta1", Hyperparameter::Range::fraction, "0.9", "the smoothing of the gradient"};
  const Hyperparameter beta2{"beta2", Hyperparameter::Range::fraction, "0.999",
                             "the smoothing of the squared gradient"};
  return {"adam", "0.001", {beta1, beta2, epsilon_hyperparameter("1e-8")}, build_adam};
}

OptimizerType adamw() {
  OptimizerType type{"adamw", "0.001", adam().hyperparameters, build_adamw};
  type.hyperparameters.push_back({"weight_decay", Hyperparameter::Range::not_negative, "0.01",
                                  "the decay of weights and biases", "without adamw; the other optimizers take 'l2'"});
  return type;
}

}  // namespace ganglion::nodes
