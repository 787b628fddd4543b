#include "engine/model/node_builder.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/recurrent/recurrent.hpp"
#include "tasks/recurrent/lstm_learning.hpp"

namespace ganglion::nodes {
namespace {

enum class Learning { bptt, rtrl };

kernels::LstmLayout read_layout(const NodeBuilder& builder) {
  const kernels::LstmLayout layout{builder.properties().integer("cells"),
                                   builder.properties().integer("cells_per_block")};
  if (layout.cells % layout.per_block != 0) {
    builder.refuse_property("cells_per_block",
                            fmt::format("blocks of {} do not divide the {} cells", layout.per_block, layout.cells));
  }
  return layout;
}

void add_real_time_learning(NodeBuilder& builder, const tasks::Recurrence& recurrence, const tasks::LstmCell& cell,
                            const tasks::Linear& projection, const Flow& peepholes, const BlockRef& zeros) {
  if (projection.input.value.rank() == 3) {
    builder.refuse_property("learning",
                            "rtrl learns one time step at a time, so it needs vectors and not sequences; use bptt");
  }
  tasks::LstmInRealTime task{recurrence, cell, {}, zeros, projection.weights.value, projection.input.delta};
  task.decay = builder.add_block("trace_decay", Role::scratch, {recurrence.batch, 3, recurrence.cells});
  task.gain = builder.add_block("trace_gain", Role::scratch, task.decay.shape());
  const auto trace = [&](const std::string& name, const BlockRef& delta, const BlockRef& source, int width) {
    if (!delta) return;
    task.weights.push_back(
        {delta, source,
         builder.add_block(name + "_traces", Role::state, {recurrence.batch, 3, recurrence.cells, width}),
         name == "peephole", name == "bias"});
  };
  trace("input", projection.weights.delta, projection.input.value, projection.input.value.columns());
  trace("recurrent", recurrence.weights.delta, recurrence.hidden_before, recurrence.cells);
  trace("bias", projection.bias.delta, recurrence.ones, 1);
  trace("peephole", peepholes.delta, cell.state_before, cell.layout.per_block);
  builder.add_task("forward", Stage::forward, [projection](Commands& commands) { projection.forward(commands); });
  builder.add_passes(task);
}

void build_lstm(NodeBuilder& builder) {
  const kernels::LstmLayout layout = read_layout(builder);
  const std::int64_t cells = layout.cells;
  RecurrentLayer layer(builder, 3 * (cells / layout.per_block) + cells);
  tasks::Recurrence& recurrence = layer.recurrence();
  recurrence.product_deltas = recurrence.input.delta;
  const tasks::Linear projection = layer.project_input("bias");
  const BlockRef zeros = builder.add_block("no_peepholes", Role::constant, {3, cells});
  const Flow peepholes = builder.properties().boolean("peepholes")
                             ? builder.add_trained_weight("peephole_weights", {3, cells})
                             : Flow{zeros, {}};
  // Not in nested braces, whose members GCC 12 destroys twice if a later initialiser throws.
  const Flow state{layer.add_state("state"), layer.add_carried_delta("state_delta", cells)};
  const tasks::LstmCell cell{.layout = layout,
                             .state = state,
                             .peepholes = peepholes.value,
                             .gates = layer.add_sequence("gates", recurrence.gates),
                             .state_before = layer.add_sequence("state_before", cells),
                             .state_error = layer.add_row("state_error", cells),
                             .peephole_sums = layer.add_row("peephole_sums", 3 * cells)};
  cell.complete(recurrence);
  if (builder.properties().choice<Learning>("learning") == Learning::rtrl) {
    return add_real_time_learning(builder, recurrence, cell, projection, peepholes, zeros);
  }
  builder.add_passes(projection);
  builder.add_passes(
      tasks::LstmThroughTime{recurrence, cell, peepholes.delta, add_ones(builder, "sample_ones", recurrence.batch)});
  layer.end_at_lengths(state.value, cell.state_before);
}

}  // namespace

NodeType lstm() {
  using enum PropertyType;
  return {
      .name = "LSTM",
      .summary =
          "Long short-term memory. With cells_per_block above 1, the cells of each memory block share their gates.",
      .ports = recurrent_ports_with_length(),
      .properties = recurrent_properties({
          {.name = "cells_per_block",
           .type = integer,
           .help = "the number of cells that share their gates; it must divide cells",
           .fallback = "1",
           .least = 1},
          {.name = "peepholes",
           .type = boolean,
           .help =
               "whether the gates also read the cell states of their memory block; the peephole weights start at zero",
           .fallback = "false"},
          {.name = "learning",
           .type = choice,
           .help = "bptt goes back through the sequence and the network's window; rtrl is the truncated "
                   "online rule of Gers and Schmidhuber, for vectors",
           .fallback = "bptt",
           .choices = {"bptt", "rtrl"},
           .binds_weights = false},
      }),
      .blocks =
          {{"output", "the input's shape, with a feature for each cell"},
           {"input_weights",
            "[gates, inputs], with rows i, f, g, o; g has a row for each cell, and the others one for each block"},
           {"recurrent_weights", "[gates, cells]"},
           {"bias", "[gates]"},
           {"peephole_weights", "[3, cells] for i, f and o, absent without peepholes"},
           {"state", "[batch, cells], the cells' states after the step"}},
      .tasks = learning_tasks(),
      .build = build_lstm,
      .traits = {.has_trained_weights = true, .independent_rows = true}};
}

}  // namespace ganglion::nodes
