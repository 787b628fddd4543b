#include "tasks/lstm_learning.hpp"

#include "kernels/lstm_traces.hpp"

namespace ganglion::tasks {

void LstmThroughTime::backward(Commands& commands) const {
  commands.clear(cell.peephole_sums);
  recurrence.backward(commands);
  if (peephole_delta)
    commands.gemm({ones}, {cell.peephole_sums}, {peephole_delta}, 1, peephole_delta.size(), Access::add);
}

void LstmInRealTime::forward(Commands& commands) const {
  recurrence.forward(commands);
  if (commands.mode() != Mode::learning) return;
  for (const Traced& traced : weights) {
    recurrence.reset_rows(commands, traced.traces);
    commands.launch(kernels::AdvanceTraces{.gates = cell.gates,
                                           .state_before = cell.state_before,
                                           .source = traced.source,
                                           .traces = traced.traces,
                                           .at = cell.layout,
                                           .width = traced.traces.length(-1),
                                           .of_peepholes = traced.of_peepholes ? 1 : 0},
                    traced.traces);
  }
}

void LstmInRealTime::backward(Commands& commands) const {
  const BlockRef& gate_delta = recurrence.product.delta;
  for (const BlockRef& block : {recurrence.hidden.delta, cell.state.delta, cell.peephole_sums}) commands.clear(block);
  cell.backward(commands, recurrence, no_peepholes);
  if (input_delta)
    commands.gemm({gate_delta}, {input_weights}, {input_delta}, recurrence.batch, input_weights.length(1), Access::add);
  for (const Traced& traced : weights) {
    const kernels::TracedCells cells{recurrence.batch, recurrence.cells, traced.traces.length(-1)};
    if (traced.of_peepholes) {
      commands.launch(kernels::TracedPeepholeGradient{.traces = traced.traces,
                                                      .state_error = cell.state_error,
                                                      .peephole_sums = cell.peephole_sums,
                                                      .weight_delta = traced.weight_delta,
                                                      .traced = cells},
                      traced.weight_delta);
    } else {
      commands.launch(kernels::TracedGradient{.traces = traced.traces,
                                              .state_error = cell.state_error,
                                              .gate_delta = gate_delta,
                                              .source = traced.source,
                                              .weight_delta = traced.weight_delta,
                                              .at = cell.layout,
                                              .traced = cells},
                      recurrence.gates, cells.width);
    }
  }
}

}  // namespace ganglion::tasks
