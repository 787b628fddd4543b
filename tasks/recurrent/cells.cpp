#include "tasks/recurrent/cells.hpp"

#include "kernels/recurrent/gru_cell.hpp"

namespace ganglion::tasks {

void LstmCell::complete(Recurrence& recurrence) const {
  recurrence.states = {state.value};
  recurrence.state_deltas = {state.delta};
  recurrence.backward_cell = [*this, r = recurrence](Commands& step) { backward(step, r, peepholes); };
  recurrence.forward_cell = [*this, r = recurrence](Commands& step) {
    step.launch(kernels::LstmCell{.input = r.input.value.now(),
                                  .product = r.product.value,
                                  .peepholes = peepholes,
                                  .hidden = r.hidden.value,
                                  .state = state.value,
                                  .gates = gates.now(),
                                  .state_before = state_before.now(),
                                  .at = layout},
                r.batch, r.cells);
  };
}

void LstmCell::backward(Commands& commands, const Recurrence& recurrence, const BlockRef& passing_peepholes) const {
  commands.launch(kernels::LstmCellBackward{.gates = gates.now(),
                                            .state_before = state_before.now(),
                                            .output_delta = recurrence.output.delta.now(),
                                            .hidden_delta = recurrence.hidden.delta,
                                            .peepholes = passing_peepholes,
                                            .state_delta = state.delta,
                                            .state_error = state_error,
                                            .gate_delta = recurrence.product.delta,
                                            .peephole_sums = peephole_sums,
                                            .at = layout},
                  recurrence.batch, recurrence.cells);
}

void GruCell::complete(Recurrence& recurrence) const {
  recurrence.state_deltas = {bypass_delta};
  recurrence.forward_cell = [*this, r = recurrence](Commands& step) {
    step.launch(
        kernels::GruCell{
            .input = r.input.value.now(), .product = r.product.value, .hidden = r.hidden.value, .gates = gates.now()},
        r.batch, r.cells);
  };
  recurrence.backward_cell = [*this, r = recurrence](Commands& step) {
    step.launch(kernels::GruCellBackward{.gates = gates.now(),
                                         .hidden_before = r.hidden_before.now(),
                                         .output_delta = r.output.delta.now(),
                                         .hidden_delta = r.hidden.delta,
                                         .bypass_delta = bypass_delta,
                                         .input_delta = r.input.delta.now(),
                                         .product_delta = r.product.delta},
                r.batch, r.cells);
  };
}

void PlainCell::complete(Recurrence& recurrence) const {
  recurrence.state_deltas = {bypass_delta};
  recurrence.forward_cell = [*this, r = recurrence](Commands& step) {
    step.launch(kernels::PlainCell{.input = r.input.value.now(),
                                   .product = r.cell_input().value,
                                   .hidden = r.hidden.value,
                                   .point = points.now(),
                                   .kind = activation.kind,
                                   .slope = activation.slope,
                                   .form = form},
                r.batch, r.cells);
  };
  recurrence.backward_cell = [*this, r = recurrence](Commands& step) {
    step.launch(kernels::PlainCellBackward{.point = points.now(),
                                           .output_delta = r.output.delta.now(),
                                           .hidden_delta = r.hidden.delta,
                                           .bypass_delta = bypass_delta,
                                           .input_delta = r.input.delta.now(),
                                           .product_delta = r.cell_input().delta,
                                           .kind = activation.kind,
                                           .slope = activation.slope,
                                           .form = form},
                r.batch, r.cells);
  };
}

}  // namespace ganglion::tasks
