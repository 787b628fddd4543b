#include "kernels/optimizers/adadelta.hpp"
#include "nodes/optimizers/optimizer_type.hpp"

namespace ganglion::nodes {
namespace {

UpdateRule build_adadelta(const OptimizerSetup& setup) {
  UpdateRule rule{.state = {"mean_square", "mean_square_step"}, .scratch = {"direction"}};
  rule.record = [rate = setup.rate, settings = setup.settings](const WeightUpdate& update) {
    update.launch(kernels::Adadelta{.gradient = update.gradient,
                                    .mean_square = update.blocks.at("mean_square"),
                                    .mean_square_step = update.blocks.at("mean_square_step"),
                                    .direction = update.blocks.at("direction"),
                                    .one_minus_beta = one_minus(settings.at("smoothing")),
                                    .epsilon = static_cast<float>(settings.at("epsilon"))});
    descend(update, rate, update.blocks.at("direction"));
  };
  return rule;
}

}  // namespace

OptimizerType adadelta() {
  return {"adadelta", "1", {smoothing_hyperparameter("0.9"), epsilon_hyperparameter("1e-6")}, build_adadelta};
}

}  // namespace ganglion::nodes
