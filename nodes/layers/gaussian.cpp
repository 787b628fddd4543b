#include "tasks/layers/gaussian.hpp"

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/losses/metrics.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/data/random.hpp"

namespace ganglion::nodes {
namespace {

enum Ports { input_port, generate_port, noise_port };

Shape output_shape(const NodeBuilder& builder) {
  Shape shape = builder.input(input_port).shape();
  if (builder.properties().has("sigma")) return shape;
  std::int64_t& width = shape[builder.input(input_port).channel_axis()];
  if (width % 2 != 0) {
    builder.refuse_input(
        input_port,
        fmt::format("the input must hold means and then as many log-variances, but it has {} features; give it an "
                    "even number, or set 'sigma'",
                    width));
  }
  width /= 2;
  return shape;
}

Flow noise_for(NodeBuilder& builder, const Shape& shape) {
  if (const BlockRef wired = builder.input(noise_port)) {
    if (wired.size() == element_count(shape) && wired.length(0) == shape[0])
      return builder.differentiable_input(noise_port);
    builder.refuse_input(noise_port, fmt::format("the noise has the shape {}, and the output {}",
                                                 shape_text(wired.shape()), shape_text(shape)));
  }
  // A prediction takes the mean, as an exported model does.
  if (!builder.model().queries.empty()) return {builder.add_block("no_noise", Role::constant, shape), {}};
  const BlockRef drawn = builder.add_block("drawn_noise", Role::scratch, shape);
  builder.add_task(
      "forward", Stage::forward,
      tasks::Draw{.stream = {builder.add_random_key("key"), builder.add_counter("runs"), builder.noise_offset(drawn)},
                  .output = drawn,
                  .distribution = kernels::Distribution::normal});
  return {drawn, {}};
}

void build_gaussian(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const Shape shape = output_shape(builder);
  const BlockRef generate = signal_input(builder, generate_port);
  if (generate && builder.training().carries_gradients()) {
    (builder.comes_from_outside_unit(generate_port) ? builder.training().to_learn : builder.training().to_update)
        .all.push_back({generate, false});
  }

  const Flow input = builder.differentiable_input(input_port);
  const Flow noise = noise_for(builder, shape);
  const tasks::Gaussian task{
      .input = input,
      .noise = noise,
      .generate = generate,
      .output = builder.add_flow("output", Role::output, shape, input.delta || noise.delta),
      .row_divergences = builder.add_block("row_divergences", Role::scratch, {input.value.rows()}),
      .divergence = builder.add_block("kl", Role::output, {1}),
      .sigma = properties.has("sigma") ? properties.number("sigma") : 0,
      .divergence_weight = properties.number("kl_weight")};
  builder.add_passes(task);
  builder.built().measures.objective = task.divergence;
  builder.built().measures.objective_weight = task.divergence_weight;
  add_metric(builder, "kl", {task.divergence, task.row_divergences, {}});
}

}  // namespace

NodeType gaussian() {
  using enum PropertyType;
  return {
      .name = "Gaussian",
      .summary =
          "The layer of a variational autoencoder. It samples from the distribution that its input describes, and adds "
          "the distance of "
          "that distribution from N(0, 1), its KL divergence, to its network's loss.",
      .ports = {{"input", "means, then log-variances, along features or channels"},
                {"generate", "while it is raised, the output is the noise, kl is 0 and the network does not learn",
                 true, PortKind::signal},
                {"noise", "the noise to use instead of the node's own standard normal noise", true}},
      .properties = {{.name = "kl_weight",
                      .type = number,
                      .help = "the weight of kl in the network's loss",
                      .fallback = "1",
                      .least = 0,
                      .binds_weights = false},
                     {.name = "sigma",
                      .type = number,
                      .help = "a constant standard deviation; if it is set, the whole input is the mean",
                      .least = 1e-30}},
      .blocks = {{"output", "mean + sigma × noise; its own noise is 0 in a prediction and in an export"},
                 {"kl", "the Kullback-Leibler divergence, averaged over rows"}},
      .tasks = passing_tasks(),
      .build = build_gaussian,
      .traits = {.independent_rows = true, .has_objective = true}};
}

}  // namespace ganglion::nodes
