#include "tasks/math/elementwise.hpp"

#include "kernels/math/derivatives.hpp"

namespace ganglion::tasks {

bool Apply::passes_gradient(int argument) const {
  return arguments.at(argument).delta && kernels::has_derivative(function, argument);
}

void Apply::forward(Commands& commands) const {
  commands.launch(
      kernels::Apply{arguments[0].value, arguments[1].value, arguments[2].value, output.value, function, constants},
      output.value);
}

void Apply::backward(Commands& commands) const {
  for (int by = 0; by < std::ssize(arguments); ++by) {
    if (!passes_gradient(by)) continue;
    commands.launch(kernels::ApplyBackward{.a = arguments[0].value,
                                           .b = arguments[1].value,
                                           .output = output.value,
                                           .output_delta = output.delta,
                                           .argument_delta = arguments[by].delta,
                                           .function = function,
                                           .constants = constants,
                                           .by = by},
                    output.value);
  }
}

}  // namespace ganglion::tasks
