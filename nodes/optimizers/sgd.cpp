#include "kernels/optimizers/sgd.hpp"
#include "nodes/optimizers/optimizer_type.hpp"

namespace ganglion::nodes {
namespace {

UpdateRule build_sgd(const OptimizerSetup& setup) {
  const auto momentum = static_cast<float>(setup.settings.at("momentum"));
  UpdateRule rule{.is_plain_descent = momentum == 0};
  if (momentum > 0) rule.state = {"velocity"};
  rule.record = [rate = setup.rate, momentum](const WeightUpdate& update) {
    descend(update, rate, update.gradient, momentum);
  };
  return rule;
}

}  // namespace

Hyperparameter momentum_hyperparameter() {
  return {"momentum", Hyperparameter::Range::not_negative, "0", "the share of the last step that is added to the next"};
}

void descend(const WeightUpdate& update, const BlockRef& rate, const BlockRef& direction, float momentum) {
  const BlockRef& step = momentum > 0 ? update.blocks.at("velocity") : direction;
  if (momentum > 0) update.launch(kernels::Momentum{.direction = direction, .velocity = step, .momentum = momentum});
  update.launch(kernels::Descend{.rate = rate, .direction = step, .weight = update.weight});
}

OptimizerType sgd() { return {"sgd", "0.01", {momentum_hyperparameter()}, build_sgd}; }

}  // namespace ganglion::nodes
