#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/recurrent/recurrent.hpp"
#include "tasks/recurrent/cells.hpp"
#include "tasks/recurrent/classic_gru.hpp"

namespace ganglion::nodes {
namespace {

void build_gru(NodeBuilder& builder) {
  const std::int64_t cells = builder.properties().integer("cells");
  RecurrentLayer layer(builder, 3 * cells);
  builder.add_passes(layer.project_input("input_bias"));
  layer.recurrence().bias = layer.add_bias("recurrent_bias", 3 * cells);
  tasks::GruCell{layer.add_sequence("gates", 4 * cells), layer.add_carried_delta("bypass_delta", cells)}.complete(
      layer.recurrence());
  builder.add_passes(layer.recurrence());
  layer.end_at_lengths();
}

void build_classic(NodeBuilder& builder) {
  const std::int64_t cells = builder.properties().integer("cells");
  RecurrentLayer layer(builder, 2 * cells);
  const tasks::Linear gates = layer.project_input("bias");
  const tasks::Linear candidate{
      .input = layer.input(),
      .weights = layer.add_weights("candidate_input_weights", {cells, layer.input().value.columns()}),
      .bias = layer.add_bias("candidate_bias", cells),
      .output = builder.add_scratch_flow("candidate_projected", layer.sequence(cells)),
      .ones = layer.recurrence().ones};
  const Shape row{layer.recurrence().batch, cells};
  const tasks::ClassicGruCell cell{.by_sigmoid = builder.properties().integer("activation") == 1,
                                   .weights = layer.add_weights("candidate_recurrent_weights", {cells, cells}),
                                   .input = candidate.output,
                                   .gates = layer.add_sequence("gates", 2 * cells),
                                   .candidates = layer.add_sequence("candidates", cells),
                                   .all_gated = layer.add_sequence("all_gated", cells),
                                   .gated = builder.add_scratch_flow("gated", row),
                                   .product = builder.add_scratch_flow("candidate_product", row),
                                   .whole_delta = layer.add_row("whole_delta", cells),
                                   .bypass_delta = layer.add_carried_delta("bypass_delta", cells)};
  cell.complete(layer.recurrence());
  builder.add_passes(gates);
  builder.add_passes(candidate);
  builder.add_task("backward", Stage::backward, [cell](Commands& commands) { cell.find_weight_delta(commands); });
  builder.add_passes(layer.recurrence());
  layer.end_at_lengths();
}

}  // namespace

NodeType classic_gru() {
  return {.name = "ClassicGRU",
          .summary =
              "Gated recurrent units as first published, and as in Darknet and by default in ONNX: the reset gate acts "
              "before the matrix product for the candidate state. GRU is faster.",
          .ports = recurrent_ports_with_length(),
          .properties = recurrent_properties({{.name = "activation",
                                               .type = PropertyType::choice,
                                               .help = "the activation of the candidate state",
                                               .fallback = "tanh",
                                               .choices = {"tanh", "sigmoid"}}}),
          .blocks = {{"output", "the input's shape, with a feature for each cell"},
                     {"input_weights", "[2 × cells, inputs], with rows r, z"},
                     {"recurrent_weights", "[2 × cells, cells]"},
                     {"bias", "[2 × cells]"},
                     {"candidate_input_weights", "[cells, inputs]"},
                     {"candidate_recurrent_weights", "[cells, cells]"},
                     {"candidate_bias", "[cells]"}},
          .tasks = learning_tasks(),
          .build = build_classic,
          .traits = {.has_trained_weights = true, .independent_rows = true}};
}

NodeType gru() {
  return {.name = "GRU",
          .summary = "Gated recurrent units, with PyTorch's formula.",
          .ports = recurrent_ports_with_length(),
          .properties = recurrent_properties({}),
          .blocks = {{"output", "the input's shape, with a feature for each cell"},
                     {"input_weights", "[3 × cells, inputs], with rows r, z, n"},
                     {"recurrent_weights", "[3 × cells, cells]"},
                     {"input_bias", "[3 × cells]"},
                     {"recurrent_bias", "[3 × cells]"}},
          .tasks = learning_tasks(),
          .build = build_gru,
          .traits = {.has_trained_weights = true, .independent_rows = true}};
}

}  // namespace ganglion::nodes
