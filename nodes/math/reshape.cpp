#include <algorithm>

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/lengths.hpp"
#include "tasks/math/lengths.hpp"
#include "tasks/math/slice.hpp"

namespace ganglion::nodes {
namespace {

void add_slice(NodeBuilder& builder, const Shape& shape, int first) {
  const Flow input = builder.differentiable_input(0);
  const Flow output = builder.add_flow("output", Role::output, shape, static_cast<bool>(input.delta));
  builder.add_passes(tasks::Slice{input, output, output.value.length(0), first});
}

void build_reshape(NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  const Shape& given = builder.properties().sizes("shape");
  if (std::ranges::count(given, -1) > 1 || std::ranges::count(given, 0) > 0) {
    builder.refuse_property("shape",
                            fmt::format("'shape' needs sizes above 0, and at most one -1, not {}", shape_text(given)));
  }
  const std::int64_t values = input.size() / input.length(0);
  Shape shape = given;
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = values / element_count(shape);
  }
  if (element_count(shape) != values) {
    builder.refuse_property(
        "shape",
        fmt::format(
            "a sample of the input {} holds {} values, which do not fit the shape {}; leave the batch out of it",
            shape_text(input.shape()), values, shape_text(given)));
  }
  shape.insert(shape.begin(), input.length(0));
  builder.set_row_kind(RowKind::image);  // a new shape of four axes stands for images, whatever the input was
  add_slice(builder, shape, 0);
  builder.edit(builder.own_block("output")).range = builder.block(input).range;
}

void build_last_step(NodeBuilder& builder) {
  const BlockRef input = builder.input(0);
  if (input.rank() != 3) {
    builder.refuse_input(0,
                         fmt::format("it needs sequences, [batch, time, features], not {}", shape_text(input.shape())));
  }
  const Shape shape{input.length(0), input.length(2)};
  const BlockRef lengths = checked_lengths(builder, 1);
  if (!lengths) return add_slice(builder, shape, (input.length(1) - 1) * input.length(2));
  const Flow sequences = builder.differentiable_input(0);
  const Flow output = builder.add_flow("output", Role::output, shape, static_cast<bool>(sequences.delta));
  builder.add_passes(tasks::LastCountedStep{sequences, lengths, output});
}

}  // namespace

NodeType reshape() {
  return {.name = "Reshape",
          .summary = "Gives each sample another shape, with its values in the same order.",
          .ports = {{"input", "any shape"}},
          .properties = {{.name = "shape",
                          .type = PropertyType::sizes,
                          .help = "the new shape of one sample; one size may be -1, and is then inferred",
                          .required = true,
                          .least = -1}},
          .blocks = {{"output", "the result"}},
          .tasks = passing_tasks(),
          .build = build_reshape,
          .traits = {.independent_rows = true, .values = ValueFlow::copied, .makes_nan = MakesNan::never}};
}

NodeType last_step() {
  return {.name = "LastStep",
          .summary = "Takes the last time step of each sequence.",
          .ports = {{"input", "sequences"}, length_port_of_sequences()},
          .blocks = {{"output", "[batch, features]; zeros for a sequence of length 0"}},
          .tasks = passing_tasks(),
          .build = build_last_step,
          .finish = require_length_after_padded_layer,
          .traits = {.independent_rows = true, .values = ValueFlow::moved, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
