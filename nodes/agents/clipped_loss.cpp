#include "kernels/agents/clipped_loss.hpp"

#include "nodes/agents/moments.hpp"
#include "nodes/agents/settings.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_clipped_loss(NodeBuilder& builder) {
  const int rows = builder.input(0).size();
  const auto learned = [&](int port) {
    row_values(builder, port, rows);
    return builder.differentiable_input(port);
  };
  const Flow log_probability = learned(0);
  const Flow entropy = learned(3);
  const Flow value = learned(4);
  if (!value.value != !builder.input(5)) refuse("'value' and 'old_value' must be wired together");
  const BlockRef ignore = row_values(builder, 6, rows);
  const Moments advantages =
      add_moments(builder, "mean_advantage", Role::scratch, row_values(builder, 2, rows), 1, ignore);
  const bool standardizes = builder.properties().boolean("standardize");
  const kernels::ClippedLoss terms{
      .log_probability = log_probability.value,
      .old_log_probability = row_values(builder, 1, rows),
      .advantage = advantages.values,
      .value = value.value,
      .old_value = row_values(builder, 5, rows),
      .entropy = BlockRef{},
      .ignore = ignore,
      .count = advantages.count,
      .mean = standardizes ? advantages.mean : BlockRef{},
      .variance = advantages.variance,
      .settings = add_settings(builder, "settings", {"clip", "value_clip", "value_weight", "entropy_weight"})};

  const BlockRef losses = builder.add_block("row_losses", Role::scratch, {rows, 1});
  const BlockRef divergences = builder.add_block("row_divergences", Role::scratch, {rows, 1});
  kernels::ClippedLoss figures = terms;
  figures.entropy = entropy.value;
  figures.loss = losses;
  figures.divergence = divergences;
  builder.add_task("forward", Stage::forward, advantages);
  builder.add_task("forward", Stage::forward, tasks::launch(figures, rows, 1));
  for (const auto& [name, block] : {std::pair{"value", losses}, {"kl", divergences}, {"entropy", entropy.value}}) {
    if (block) builder.add_task("forward", Stage::forward, add_moments(builder, name, Role::output, block, 1, ignore));
  }
  builder.built().measures.objective = builder.own_block("value");
  builder.add_task("backward", Stage::backward, [=](Commands& commands) {
    kernels::ClippedLoss deltas = terms;
    deltas.log_probability_delta = log_probability.delta;
    deltas.value_delta = value.delta;
    deltas.entropy_delta = entropy.delta;
    deltas.scale = 1 / static_cast<float>(commands.window());
    commands.launch(deltas, rows, 1);
  });
}

}  // namespace

NodeType clipped_loss() {
  return {.name = "ClippedLoss",
          .summary =
              "The loss of proximal policy optimisation (PPO): the clipped gain of the policy, half the squared "
              "error of the value, and a bonus for entropy. Each input has one value for each row.",
          .ports = {{"log_probability", "of the action, under the policy that learns"},
                    {"old_log_probability", "of the action, when it was taken"},
                    {"advantage", "of the action"},
                    {"entropy", "of the policy that learns", true},
                    {"value", "of the observation, by the critic that learns", true},
                    {"old_value", "from which the advantage was found; their sum is the critic's target", true},
                    {"ignore", "raised for rows that do not count; wire the world's done here", true}},
          .properties = {live_setting("clip", "how far from 1 the ratio of the probabilities gains anything", "0.2"),
                         live_setting("value_clip", "the same for the change of the value; 0 does not clip", "0"),
                         live_setting("value_weight", "the weight of the value's term", "0.5"),
                         live_setting("entropy_weight", "the weight of the bonus for entropy", "0.01"),
                         {.name = "standardize",
                          .type = PropertyType::boolean,
                          .help = "whether the policy's term sees the advantages with a mean of 0 and a deviation of 1",
                          .fallback = "true"}},
          .blocks = {{"value", "the mean loss of the rows that count"},
                     {"kl", "an estimate of the Kullback-Leibler divergence between the old policy and the new"},
                     {"entropy", "the mean entropy, if that is wired"}},
          .tasks = {{"forward", "computes the figures"}, {"backward", "starts the gradient"}},
          .build = build_clipped_loss,
          .traits = {.has_objective = true, .binds_weights = false}};
}

}  // namespace ganglion::nodes
