#include "tasks/math/transpose.hpp"

#include <algorithm>
#include <numeric>

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/lengths.hpp"
#include "tasks/math/lengths.hpp"

namespace ganglion::nodes {
namespace {

Shape own_order(const NodeBuilder& builder) {
  Shape order(builder.input(0).rank() - 1);
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > tasks::Permute::most_axes)
    builder.refuse_input(0, fmt::format("a sample may have at most {} axes here, and the input is {}",
                                        tasks::Permute::most_axes, shape_text(builder.input(0).shape())));
  return order;
}

void add_permutation(NodeBuilder& builder, const Shape& order, bool reverses_first) {
  const Flow input = builder.differentiable_input(0);
  Shape shape{input.value.length(0)};
  for (const std::int64_t axis : order) shape.push_back(input.value.shape()[axis + 1]);
  const Flow output = builder.add_flow("output", Role::output, shape, static_cast<bool>(input.delta));
  builder.edit(output.value).range = builder.block(input.value).range;
  builder.add_passes(tasks::Permute{input, output, order, reverses_first});
}

void build_transpose(NodeBuilder& builder) {
  const Shape& order = builder.properties().sizes("axes");
  if (const Shape own = own_order(builder); !std::ranges::is_permutation(order, own)) {
    builder.refuse_property(
        "axes", fmt::format("a sample of the input {} has the axes {}, so 'axes' must list each of those once, not {}",
                            shape_text(builder.input(0).shape()), shape_text(own), shape_text(order)));
  }
  add_permutation(builder, order, false);
}

void build_reverse(NodeBuilder& builder) {
  if (builder.input(0).rank() != 3)
    builder.refuse_input(
        0, fmt::format("it needs sequences, [batch, time, features], not {}", shape_text(builder.input(0).shape())));
  const BlockRef lengths = checked_lengths(builder, 1);
  if (!lengths) return add_permutation(builder, own_order(builder), true);
  const Flow input = builder.differentiable_input(0);
  const Flow output = builder.add_flow("output", Role::output, input.value.shape(), static_cast<bool>(input.delta));
  builder.edit(output.value).range = builder.block(input.value).range;
  builder.add_passes(tasks::ReverseCountedSteps{input, lengths, output});
}

}  // namespace

NodeType transpose() {
  return {.name = "Transpose",
          .summary = "Puts the axes of each sample in another order.",
          .ports = {{"input", "samples of up to five axes"}},
          .properties = {{.name = "axes",
                          .type = PropertyType::sizes,
                          .help = "the sample's axes in their new order, from 0 and without the batch; [2, 0, 1] moves "
                                  "channels from last to first",
                          .required = true,
                          .least = 0}},
          .blocks = {{"output", "the result"}},
          .tasks = passing_tasks(),
          .build = build_transpose,
          .traits = {.independent_rows = true, .values = ValueFlow::moved, .makes_nan = MakesNan::never}};
}

NodeType reverse() {
  return {.name = "Reverse",
          .summary =
              "Reverses each sequence in time. Put one before and one after a recurrent layer to make that layer read "
              "from the end.",
          .ports = {{"input", "sequences"}, length_port_of_sequences()},
          .blocks = {{"output", "the result, with any padding still at the end"}},
          .tasks = passing_tasks(),
          .build = build_reverse,
          .finish = require_length_after_padded_layer,
          .traits = {.independent_rows = true, .values = ValueFlow::moved, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
