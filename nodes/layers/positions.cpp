#include "kernels/math/join.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/time_steps.hpp"
#include "tasks/layers/embedding.hpp"
#include "tasks/math/join.hpp"

namespace ganglion::nodes {
namespace {

void add_for_sequences(NodeBuilder& builder, const Flow& input, const Flow& weights, const Flow& output) {
  if (builder.input(1)) builder.refuse_input(1, "'reset' is for vectors; each sequence starts anew by itself");
  if (input.value.length(1) > weights.value.length(0)) {
    builder.refuse_property("length", fmt::format("it has {} positions, and the input has {} time steps",
                                                  weights.value.length(0), input.value.length(1)));
  }
  const int batch = input.value.length(0);
  const int columns = input.value.size() / batch;
  builder.add_task("forward", Stage::forward, [=](Commands& commands) {
    commands.copy(input.value, output.value, batch, columns);
    commands.launch(kernels::AddBias{weights.value, output.value}, batch, columns);
  });
  builder.add_task("backward", Stage::backward, [=, ones = add_ones(builder, "ones", batch)](Commands& commands) {
    if (input.delta) commands.launch(kernels::Accumulate{output.delta, input.delta}, input.delta);
    commands.gemm({ones}, {output.delta}, {weights.delta, false, 0, columns}, 1, columns, Access::add);
  });
}

void add_for_vectors(NodeBuilder& builder, const Flow& input, const Flow& weights, const Flow& output) {
  const int length = weights.value.length(0);
  const tasks::TimeSteps time = add_time_steps(
      builder, 1, length,
      fmt::format("it has only {} positions; reset it in time, or give the Attention rotary positions, which never end",
                  length));
  const Flow code = builder.add_flow("code", Role::scratch, input.value.shape(), builder.is_in_network());
  builder.add_task("forward", Stage::forward, time);
  builder.add_passes(tasks::Embedding{.indices = time.slot, .weights = weights, .output = code});
  builder.add_task("forward", Stage::forward,
                   tasks::CombineForward{kernels::Operation::add, input.value, code.value, output.value});
  builder.add_task("backward", Stage::backward,
                   tasks::CombineBackward{kernels::Operation::add, input, code, output.delta});
}

void build_positions(NodeBuilder& builder) {
  const Flow input = vectors_or_sequences(builder);
  const Flow output = builder.add_flow("output", Role::output, input.value.shape(), builder.is_in_network());
  const Flow weights =
      builder.add_trained_weight("weights", {builder.properties().integer("length"), input.value.columns()},
                                 Initializer::normal(builder.properties().number("deviation")));
  (input.value.rank() == 3 ? add_for_sequences : add_for_vectors)(builder, input, weights, output);
}

}  // namespace

NodeType positions() {
  return {.name = "Positions",
          .summary =
              "Adds a learned vector to each time step, so that attention can tell their order. Given vectors, it "
              "counts one time step a step, and stops the run if its positions run out.",
          .ports = {{"input", "sequences or vectors"},
                    {"reset", "with vectors, goes back to the first position; one value, or one for each row", true,
                     PortKind::signal}},
          .properties = {{.name = "length",
                          .type = PropertyType::integer,
                          .help = "the number of positions",
                          .required = true,
                          .least = 1,
                          .most = largest_exact_index},
                         {.name = "deviation",
                          .type = PropertyType::number,
                          .help = "the standard deviation of the vectors' first values",
                          .fallback = "1",
                          .least = 0,
                          .binds_weights = false}},
          .blocks = {{"output", "the result, in the input's shape"}, {"weights", "[length, features]"}},
          .tasks = learning_tasks(),
          .build = build_positions,
          .traits = {.has_trained_weights = true, .independent_rows = true}};
}

}  // namespace ganglion::nodes
