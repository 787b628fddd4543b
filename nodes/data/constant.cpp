#include "engine/model/node_builder.hpp"
#include "nodes/data/arrays.hpp"

namespace ganglion::nodes {
namespace {

void build_constant(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const Array& given = properties.values("value");
  const std::int64_t count = element_count(given.shape);
  const Shape shape = properties.has("shape")  ? properties.sizes("shape")
                      : given.shape.size() < 2 ? Shape{1, count}
                                               : given.shape;
  if (count != 1 && count != element_count(shape)) {
    builder.refuse_property("value", fmt::format("the shape {} needs one value or {}, not {}", shape_text(shape),
                                                 element_count(shape), count));
  }
  NodeBuilder::require_size("output", shape);

  builder.edit(builder.add_constant("output", repeated(given, shape))).range =
      range_of({given.type, given.shape, given.bytes, {}});
}

bool has_one_value(const Properties& properties) { return element_count(properties.values("value").shape) == 1; }

}  // namespace

// It may give NaN whatever its value, since a program can write to it.
NodeType constant() {
  return {
      .name = "Constant",
      .summary = "Values that never change.",
      .properties =
          {{.name = "value",
            .type = PropertyType::values,
            .help = "one number that fills the whole shape, or a list of all the values",
            .fallback = "0"},
           {.name = "shape",
            .type = PropertyType::sizes,
            .help = "the shape, with the batch first; by default the shape of value, in which a flat list is one row",
            .least = 1}},
      .blocks = {{"output", "the values"}},
      .build = build_constant,
      .traits = {.repeats_a_row = has_one_value, .binds_weights = false, .binding_properties = {"value"}}};
}

}  // namespace ganglion::nodes
