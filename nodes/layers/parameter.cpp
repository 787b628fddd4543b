#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {
namespace {

void build_parameter(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  builder.add_trained_weight("values", properties.sizes("shape"), Initializer::constant(properties.number("start")));
}

}  // namespace

NodeType parameter() {
  return {.name = "Parameter",
          .summary = "Values that its network learns, for use in formulas: a gain, an offset or a position code.",
          .properties = {{.name = "shape",
                          .type = PropertyType::sizes,
                          .help = "the shape, with a 1 first so that it broadcasts over the batch",
                          .required = true,
                          .least = 1},
                         {.name = "start",
                          .type = PropertyType::number,
                          .help = "the initial value of every element",
                          .fallback = "0",
                          .binds_weights = false}},
          .blocks = {{"values", "what it has learned"}},
          .tasks = {{"update", "changes the values; switch it off to freeze them"}},
          .build = build_parameter,
          .traits = {.has_trained_weights = true}};
}

}  // namespace ganglion::nodes
