// Scaling by statistics that follow the run. They are weights, so they are saved, loaded and exported with the policy.
#include "kernels/agents/moments.hpp"
#include "nodes/agents/moments.hpp"
#include "nodes/agents/settings.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"
#include "tasks/math/one_hot.hpp"

namespace ganglion::nodes {
namespace {

// A step is scaled by the statistics of the steps before it, so that acting need not wait for a sum over the copies.
// `measured` gives the block whose statistics those are.
void add_scaling(NodeBuilder& builder, const BlockRef& input, bool centres, const std::function<BlockRef()>& measured) {
  const int copies = input.length(0);
  const int width = input.size() / copies;
  const BlockRef output = builder.add_block("output", Role::output, input.shape());
  if (!builder.properties().boolean("normalize")) {
    return builder.add_task("forward", Stage::forward,
                            [=](Commands& commands) { commands.copy(input, output, copies, width); });
  }
  const auto statistic = [&](const char* name) { return builder.add_block(name, Role::weight, {width}); };
  const BlockRef mean = statistic("mean");
  const BlockRef variance = statistic("variance");
  builder.initialize(variance, Initializer::constant(1));
  const kernels::StandardizeWithin scale{input, centres ? mean : BlockRef{}, variance, output,
                                         builder.properties().number("limit")};
  builder.add_task("forward", Stage::forward, tasks::launch(scale, copies, width));
  const Moments batch = add_moments(builder, "batch", Role::scratch, measured(), width);
  const kernels::AddToMoments add{batch.count, batch.mean, batch.variance, statistic("count"), mean, variance};
  builder.add_task("update", Stage::forward, [=](Commands& commands) {
    if (!commands.adapts()) return;
    batch.execute(commands);
    commands.launch(add, width, 1);
  });
}

void build_observation_norm(NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  const std::optional<ValueRange> range = builder.block(input).range;
  if (!range || !range->whole || range->least < 0 || input.size() != input.length(0))
    return add_scaling(builder, input, true, [&] { return BlockRef(input); });
  const Shape shape{input.length(0), static_cast<std::int64_t>(range->most) + 1};
  builder.add_task("forward", Stage::forward, tasks::OneHot{input, builder.add_block("output", Role::output, shape)});
}

void build_reward_norm(NodeBuilder& builder) {
  const int copies = builder.input(0).length(0);
  const BlockRef reward = row_values(builder, 0, copies);
  const BlockRef start = row_values(builder, 1, copies);
  add_scaling(builder, reward, false, [&] {
    BlockRef total = builder.add_block("total", Role::state, {copies, 1});
    const kernels::DiscountRewards discount{reward, start, add_settings(builder, "discount", {"discount"}), total};
    builder.add_task("forward", Stage::forward, tasks::launch(discount, total));
    return total;
  });
}

NodeType running_norm(NodeType type) {
  type.properties.push_back({.name = "normalize",
                             .type = PropertyType::boolean,
                             .help = "if false, the values pass as they are",
                             .fallback = "true"});
  type.properties.push_back({.name = "limit",
                             .type = PropertyType::number,
                             .help = "the size at which a scaled value is clipped",
                             .fallback = "10",
                             .least = 0,
                             .excludes_least = true});
  type.tasks = {{"forward", "computes the output"},
                {"update", "adds this step to the statistics, except in evaluation; switch it off to freeze them"}};
  return type;
}

}  // namespace

NodeType observation_norm() {
  return running_norm(
      {.name = "ObservationNorm",
       .summary =
           "Gives each value of an observation a mean of 0 and a deviation of 1, over all copies and all "
           "earlier steps. An observation that is an index, as in a GridWorld, becomes a one-hot vector instead.",
       .ports = {{"input", "a row for each copy of the world"}},
       .blocks = {{"output", "the scaled observation"},
                  {"mean", "of each value so far"},
                  {"variance", "of each value so far"}},
       .build = build_observation_norm});
}

NodeType reward_norm() {
  return running_norm({.name = "RewardNorm",
                       .summary = "Divides rewards by the standard deviation of their discounted sum, over all copies "
                                  "and all earlier steps.",
                       .ports = {{"reward", "one for each copy"}, {"start", "raised at the start of an episode"}},
                       .properties = {discount_setting()},
                       .blocks = {{"output", "the scaled reward"}, {"variance", "of the discounted sum so far"}},
                       .build = build_reward_norm,
                       .traits = {.binds_weights = false}});
}

}  // namespace ganglion::nodes
