#include "kernels/signals/episode_average.hpp"

#include <algorithm>
#include <cmath>

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/signals/long_sums.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

// Up to here, one thread goes through the copies sooner than a GPU could start two more phases.
constexpr int few_world_copies = 64;

// Returns how many episodes end in each part of the copies.
BlockRef keep_episodes_in_parts(NodeBuilder& builder, kernels::KeepEpisodes keep) {
  // Each part adds up the counts of all parts, so there are no more parts than copies in one.
  const int each = std::max(kernels::block_threads, static_cast<int>(std::sqrt(keep.copies)));
  keep.parts = (keep.copies - 1) / each + 1;
  BlockRef counts = builder.add_block("counts", Role::scratch, {keep.parts, 1});
  keep.counts = counts;
  builder.add_task("forward", Stage::forward,
                   tasks::launch(kernels::CountEpisodes{keep.done, counts, keep.copies}, keep.parts, each));
  builder.add_task("forward", Stage::forward, tasks::launch(keep, keep.parts, each));
  return counts;
}

void build_episode_average(NodeBuilder& builder) {
  const int copies = builder.input(0).size();
  const int length = builder.properties().integer("episodes");
  const LongSum totals = add_long_sum(builder, "totals", {copies, 1});
  const BlockRef done = row_values(builder, 1, copies);
  const BlockRef sums = builder.add_block("sums", Role::scratch, {copies, 1});
  const BlockRef finished = builder.add_block("finished", Role::state, {length});
  const BlockRef episodes = builder.add_counter("count");
  const kernels::SumEpisodes sum{builder.input(0), done, totals.rounded, totals.residual, sums};
  builder.add_task("forward", Stage::forward, tasks::launch(sum, copies, 1));

  kernels::AverageEpisodes average{.finished = finished,
                                   .episodes = episodes,
                                   .average = builder.add_block("output", Role::output, {1, 1}),
                                   .length = length};
  int columns = copies;
  if (copies <= few_world_copies) {
    average.sums = sums;
    average.done = done;
  } else {
    const BlockRef counts = keep_episodes_in_parts(
        builder,
        {.sums = sums, .done = done, .episodes = episodes, .finished = finished, .copies = copies, .length = length});
    average.counts = counts;
    columns = counts.size();
  }
  builder.add_task("forward", Stage::forward, tasks::launch(average, 1, columns));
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
