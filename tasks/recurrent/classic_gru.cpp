#include "tasks/recurrent/classic_gru.hpp"

#include "kernels/recurrent/classic_gru.hpp"

namespace ganglion::tasks {

void ClassicGruCell::complete(Recurrence& recurrence) const {
  const int activation = by_sigmoid ? 1 : 0;
  recurrence.state_deltas = {bypass_delta};
  recurrence.product_deltas = recurrence.input.delta;
  recurrence.forward_cell = [*this, activation, r = recurrence](Commands& step) {
    step.launch(
        kernels::ClassicGruGates{r.input.value.now(), r.product.value, r.hidden.value, gates.now(), gated.value},
        r.batch, r.cells);
    step.copy(gated.value, all_gated.now(), r.batch, r.cells);
    step.gemm({gated.value}, {weights.value, true}, {product.value}, r.batch, r.cells, Access::write);
    step.launch(kernels::ClassicGruCell{input.value.now(), product.value, gates.now(), r.hidden.value, candidates.now(),
                                        activation},
                r.batch, r.cells);
  };
  recurrence.backward_cell = [*this, activation, r = recurrence](Commands& step) {
    step.launch(kernels::ClassicGruCellBackward{gates.now(), candidates.now(), r.output.delta.now(), r.hidden.delta,
                                                bypass_delta, whole_delta, product.delta, activation},
                r.batch, r.cells);
    step.copy(product.delta, input.delta.now(), r.batch, r.cells);
    step.gemm({product.delta}, {weights.value}, {gated.delta}, r.batch, r.cells, Access::write);
    step.launch(kernels::ClassicGruGatesBackward{gates.now(), candidates.now(), r.hidden_before.now(), whole_delta,
                                                 gated.delta, bypass_delta, r.product.delta},
                r.batch, r.cells);
  };
}

void ClassicGruCell::find_weight_delta(Commands& commands) const {
  const int cells = weights.value.length(0);
  commands.gemm({input.delta, true}, {all_gated}, {weights.delta}, cells, cells, Access::add);
}

}  // namespace ganglion::tasks
