#include "kernels/optimizers/rmsprop.hpp"
#include "nodes/optimizers/optimizer_type.hpp"

namespace ganglion::nodes {
namespace {

UpdateRule build_rmsprop(const OptimizerSetup& setup) {
  const auto momentum = static_cast<float>(setup.settings.at("momentum"));
  UpdateRule rule{.state = {"mean_square"}, .scratch = {"direction"}};
  if (momentum > 0) rule.state.insert(rule.state.begin(), "velocity");
  rule.record = [rate = setup.rate, settings = setup.settings, momentum](const WeightUpdate& update) {
    update.launch(kernels::RmsProp{.gradient = update.gradient,
                                   .mean_square = update.blocks.at("mean_square"),
                                   .direction = update.blocks.at("direction"),
                                   .one_minus_beta = one_minus(settings.at("smoothing")),
                                   .epsilon = static_cast<float>(settings.at("epsilon"))});
    descend(update, rate, update.blocks.at("direction"), momentum);
  };
  return rule;
}

}  // namespace

Hyperparameter smoothing_hyperparameter(const char* fallback) {
  return {"smoothing", Hyperparameter::Range::fraction, fallback, "the smoothing of the squared gradient"};
}

Hyperparameter epsilon_hyperparameter(const char* fallback) {
  return {"epsilon", Hyperparameter::Range::positive, fallback,
          "added to the denominator of the update to avoid a division by zero"};
}

OptimizerType rmsprop() {
  return {"rmsprop",
          "0.01",
          {momentum_hyperparameter(), smoothing_hyperparameter("0.99"), epsilon_hyperparameter("1e-8")},
          build_rmsprop};
}

}  // namespace ganglion::nodes
