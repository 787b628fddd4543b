// Cells without gates. Elman's is f(input + product), and Darknet's is input + f(product), plus with a shortcut the
// state before.
#pragma once

#include "kernels/layers/activation.hpp"

namespace ganglion::kernels {

enum class PlainForm { elman, darknet, darknet_with_shortcut };

struct PlainCell {
  In<> input;
  In<> product;
  InOut<> hidden;
  Out<> point;  // see ActivateBackward
  ActivationKind kind;
  float slope;
  PlainForm form;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float given = input(row, column);
    const float x = product(row, column) + (form == PlainForm::elman ? given : 0);
    const float y = activation_value(kind, slope, x);
    point(row, column) = derivative_needs_input(kind) ? x : y;
    hidden(row, column) = y + (form == PlainForm::elman ? 0 : given) +
                          (form == PlainForm::darknet_with_shortcut ? hidden(row, column) : 0);
  }
};
GANGLION_KERNEL(PlainCell, SwitchesOn<&PlainCell::kind>)

struct PlainCellBackward {
  In<> point;
  In<> output_delta;
  In<> hidden_delta;
  InOut<> bypass_delta;
  Out<> input_delta;
  Out<> product_delta;
  ActivationKind kind;
  float slope;
  PlainForm form;

  GANGLION_INLINE void operator()(int row, int column) const {
    const float delta = output_delta(row, column) + hidden_delta(row, column) + bypass_delta(row, column);
    const float inner = delta * activation_derivative(kind, slope, point(row, column));
    product_delta(row, column) = inner;
    input_delta(row, column) = form == PlainForm::elman ? inner : delta;
    bypass_delta(row, column) = form == PlainForm::darknet_with_shortcut ? delta : 0;
  }
};
GANGLION_KERNEL(PlainCellBackward, SwitchesOn<&PlainCellBackward::kind>)

}  // namespace ganglion::kernels
