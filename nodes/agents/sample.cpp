#include "kernels/agents/sample.hpp"
#include "kernels/math/reduce.hpp"
#include "nodes/agents/index_output.hpp"
#include "nodes/layers/layer.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_sample(NodeBuilder& builder) {
  const BlockRef scores = builder.gradientless_input(0);
  const BlockRef runs = builder.add_counter("runs");
  const BlockRef perturbed = builder.add_block("perturbed", Role::scratch, scores.shape());
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::PerturbScores{scores, builder.add_random_key("key"), runs, perturbed,
                                                        scores.columns(), builder.properties().integer("from"),
                                                        builder.properties().number("temperature")},
                                 scores));
  builder.add_task(
      "forward", Stage::forward,
      tasks::launch(kernels::ReduceRows{perturbed, add_index_output(builder), kernels::Reduction::argmax}, scores));
  builder.add_task("forward", Stage::forward, tasks::count_run(runs));
}

}  // namespace

NodeType sample() {
  return {.name = "Sample",
          .summary = "Draws an index from the distribution that each row describes.",
          .ports = {{"input", "a score for each index"}},
          .properties = {{.name = "from",
                          .type = PropertyType::choice,
                          .help = "what the scores are; probabilities need not add up to 1",
                          .fallback = "logits",
                          .choices = {"logits", "probabilities"}},
                         {.name = "temperature",
                          .type = PropertyType::number,
                          .help = "divides the logits; at 0 the index with the largest score is always chosen",
                          .fallback = "1",
                          .least = 0}},
          .blocks = {{"output", "an index for each row"}},
          .tasks = forward_task(),
          .build = build_sample,
          .traits = {.stops_gradient = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
