#include "kernels/signals/episode_average.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/signals/long_sums.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_episode_average(NodeBuilder& builder) {
  const int copies = builder.input(0).size();
  const int length = builder.properties().integer("episodes");
  const LongSum totals = add_long_sum(builder, "totals", {copies, 1});
  const kernels::AverageEpisodes kernel{.value = builder.input(0),
                                        .done = row_values(builder, 1, copies),
                                        .totals = totals.rounded,
                                        .totals_residual = totals.residual,
                                        .finished = builder.add_block("finished", Role::state, {length}),
                                        .episodes = builder.add_counter("count"),
                                        .average = builder.add_block("output", Role::output, {1, 1}),
                                        .length = length};
  builder.add_task("forward", Stage::forward, tasks::launch(kernel, 1, copies));
}

}  // namespace

NodeType episode_average() {
  return {
      .name = "EpisodeAverage",
      .summary =
          "Sums a value over each episode, and averages these sums over the latest episodes of all copies of a world.",
      .ports = {{"input", "one value for each copy, such as the reward"}, {"done", "raised at an episode's last step"}},
      .properties = {{.name = "episodes",
                      .type = PropertyType::integer,
                      .help = "the number of episodes in the mean",
                      .fallback = "100",
                      .least = 1}},
      .blocks = {{"output", "the mean, or 0 before the first episode ends"},
                 {"count", "the number of finished episodes"}},
      .tasks = forward_task(),
      .build = build_episode_average,
      .traits = {.score = RunScore{.block = "output", .is_maximized = true, .span = "episodes"}}};
}

}  // namespace ganglion::nodes
