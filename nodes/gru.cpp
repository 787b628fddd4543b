#include "nodes/layer.hpp"
#include "nodes/recurrent.hpp"
#include "nodes/registry.hpp"
#include "tasks/cells.hpp"

namespace ganglion::nodes {
namespace {

void build(NodeBuilder& builder) {
  const std::int64_t cells = builder.properties().integer("cells");
  RecurrentLayer layer(builder, 3 * cells);
  builder.add_passes(layer.project_input("input_bias"));
  layer.recurrence().bias = layer.add_bias("recurrent_bias", 3 * cells);
  tasks::GruCell{layer.add_sequence("gates", 4 * cells), layer.add_carried_delta("bypass_delta", cells)}.complete(
      layer.recurrence());
  builder.add_passes(layer.recurrence());
}

}  // namespace

NodeType gru() {
  return {.name = "GRU",
          .summary = "Gated recurrent units, with PyTorch's formula.",
          .ports = recurrent_ports(),
          .properties = recurrent_properties({}),
          .blocks = {{"output", "the input's shape, with a feature for each cell"},
                     {"input_weights", "[3 × cells, inputs], with rows r, z, n"},
                     {"recurrent_weights", "[3 × cells, cells]"},
                     {"input_bias", "[3 × cells]"},
                     {"recurrent_bias", "[3 × cells]"}},
          .tasks = learning_tasks(),
          .build = build};
}

}  // namespace ganglion::nodes
