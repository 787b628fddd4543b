#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_slider(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const float value = properties.number("value");
  if (value < properties.number("low") || value > properties.number("high")) {
    builder.refuse_property("value", fmt::format("'value' is {}, which is not from {} to {}", value,
                                                 properties.number("low"), properties.number("high")));
  }
  builder.add_constant("output", Array::of_floats({1, 1}, {&value, 1}));
}

}  // namespace

NodeType slider() {
  using enum PropertyType;
  return {.name = "Slider",
          .summary = "One value that you can change between steps from the editor, Python or C++, without recompiling.",
          .properties = {{.name = "value", .type = number, .help = "the initial value", .fallback = "0", .live = true},
                         {.name = "low", .type = number, .help = "the least value", .fallback = "0"},
                         {.name = "high", .type = number, .help = "the greatest value", .fallback = "1"}},
          .blocks = {{"output", "[1, 1]"}},
          .build = build_slider,
          .traits = {.binds_weights = false},
          .control = Control{"value", "low", "high"}};
}

}  // namespace ganglion::nodes
