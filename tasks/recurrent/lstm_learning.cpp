#include "tasks/recurrent/lstm_learning.hpp"

#include "kernels/recurrent/lstm_traces.hpp"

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
  const int rows = 3 * recurrence.batch;
  const int cells = recurrence.cells;
  commands.launch(kernels::TraceFactors{cell.gates, cell.state_before, decay, gain, cell.layout}, rows, cells);
  for (const Traced& traced : weights) {
    recurrence.reset_rows(commands, traced.traces);
    const int width = traced.traces.length(-1);
    const int of_peepholes = traced.of_peepholes ? 1 : 0;
    if (width == 1) {
      commands.launch(kernels::AdvanceNarrowTraces{decay, gain, traced.source, traced.traces, cells, of_peepholes},
                      rows, cells);
    } else {
      commands.launch(kernels::AdvanceTraces{decay, gain, traced.source, traced.traces, cells, width, of_peepholes},
                      rows * cells, width);
    }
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
    const bool is_online = recurrence.batch == 1 && cell.layout.per_block == 1;
    if (is_online && (traced.of_peepholes || traced.of_bias)) {
      const int gates = traced.of_peepholes ? 3 : 4;
      commands.launch(kernels::OnlineNarrowGradient{traced.traces, cell.state_error,
                                                    traced.of_peepholes ? cell.peephole_sums : gate_delta,
                                                    traced.weight_delta, gates, cells.cells},
                      gates, cells.cells);
    } else if (is_online) {
      commands.launch(kernels::OnlineGradient{traced.traces, cell.state_error, gate_delta, traced.source,
                                              traced.weight_delta, cells.cells, cells.width},
                      recurrence.gates, cells.width);
    } else if (traced.of_peepholes) {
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
