#include "tasks/math/join.hpp"

#include <algorithm>

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"

namespace ganglion::nodes {
namespace {

bool needs_delta(std::span<const Flow> inputs) {
  return std::ranges::any_of(inputs, [](const Flow& input) { return static_cast<bool>(input.delta); });
}

[[noreturn]] void refuse_shape(const NodeBuilder& builder, int port, const char* rule) {
  builder.refuse_input(
      port, fmt::format("input {} has the shape {} and input 1 has {}, but {}", port + 1,
                        shape_text(builder.input(port).shape()), shape_text(builder.input(0).shape()), rule));
}

void build_concat(NodeBuilder& builder, const std::vector<Flow>& inputs) {
  Shape shape = inputs[0].value.shape();
  const int axis = inputs[0].value.channel_axis();
  for (int port = 1; port < builder.input_count(); ++port) {
    Shape other = inputs[port].value.shape();
    if (other.size() == shape.size()) other[axis] = shape[axis] += other[axis];
    if (other != shape) refuse_shape(builder, port, "concat lets only their features or channels differ");
  }
  const Flow output = builder.add_flow("output", Role::output, shape, needs_delta(inputs));
  builder.add_task("forward", Stage::forward, tasks::ConcatForward{inputs, output.value});
  builder.add_task("backward", Stage::backward, tasks::ConcatBackward{inputs, output.delta});
}

void build_chain(NodeBuilder& builder, const std::vector<Flow>& inputs, kernels::Operation operation) {
  const Shape& shape = inputs[0].value.shape();

  Flow left = inputs[0];
  for (int port = 1; port < builder.input_count(); ++port) {
    if (inputs[port].value.shape() != shape) refuse_shape(builder, port, "this operation needs equal shapes");
    const bool last = port + 1 == builder.input_count();
    const Flow result = builder.add_flow(last ? "output" : fmt::format("partial_{}", port),
                                         last ? Role::output : Role::scratch, shape, left.delta || inputs[port].delta);
    builder.add_task("forward", Stage::forward,
                     tasks::CombineForward{operation, left.value, inputs[port].value, result.value});
    builder.add_task("backward", Stage::backward, tasks::CombineBackward{operation, left, inputs[port], result.delta});
    left = result;
  }
}

void build_join(NodeBuilder& builder) {
  std::vector<Flow> inputs(builder.input_count());
  for (int port = 0; port < builder.input_count(); ++port) inputs[port] = builder.differentiable_input(port);
  const int operation = builder.properties().integer("operation");
  if (operation == 0 || inputs.size() == 1) return build_concat(builder, inputs);
  build_chain(builder, inputs, static_cast<kernels::Operation>(operation - 1));
}

}  // namespace

NodeType join() {
  return {
      .name = "Join",
      .summary =
          "Joins any number of inputs: it concatenates them, or combines them element by element in the order given.",
      .ports = {{"inputs", "a list of sources"}},
      .any_number_of_inputs = true,
      // After concat, in the order of kernels::Operation.
      .properties = {{.name = "operation",
                      .type = PropertyType::choice,
                      .help = "concat joins along features or channels; the others need equal shapes",
                      .fallback = "concat",
                      .choices = {"concat", "add", "subtract", "multiply", "maximum", "minimum"}}},
      .blocks = {{"output", "the result"}},
      .tasks = passing_tasks(),
      .build = build_join,
      .traits = {.independent_rows = true, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
