#include "tasks/layers/activation.hpp"

#include "kernels/layers/softmax.hpp"

namespace ganglion::tasks {
namespace {

kernels::SoftmaxForm softmax_form(const Activation& activation) {
  return activation.form == Activation::Form::softmax ? kernels::SoftmaxForm::plain : kernels::SoftmaxForm::logarithm;
}

}  // namespace

void ActivationForward::execute(Commands& commands) const {
  if (activation.form == Activation::Form::elementwise) {
    commands.launch(
        kernels::Activate{.input = input, .output = output, .kind = activation.kind, .slope = activation.slope},
        output);
    return;
  }
  const int classes = output.length(-1);
  commands.launch(kernels::Softmax{.input = input, .output = output, .kind = softmax_form(activation)},
                  output.size() / classes, classes);
}

void ActivationBackward::execute(Commands& commands) const {
  if (!input.delta) return;
  if (activation.form == Activation::Form::elementwise) {
    commands.launch(kernels::ActivateBackward{.point = kernels::derivative_needs_input(activation.kind) ? input.value
                                                                                                        : output.value,
                                              .output_delta = output.delta,
                                              .input_delta = input.delta,
                                              .kind = activation.kind,
                                              .slope = activation.slope},
                    output.value);
    return;
  }
  const int classes = output.value.length(-1);
  commands.launch(kernels::SoftmaxBackward{.output = output.value,
                                           .output_delta = output.delta,
                                           .input_delta = input.delta,
                                           .kind = softmax_form(activation)},
                  output.value.size() / classes, classes);
}

}  // namespace ganglion::tasks
