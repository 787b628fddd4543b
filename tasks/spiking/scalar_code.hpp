// Compiles terms of single values for the kernels that run a user's formulas on each connection.
#pragma once

#include "kernels/spiking/scalar_program.hpp"
#include "tasks/equations/terms.hpp"

namespace ganglion::spiking {

struct ScalarCode {
  kernels::ScalarProgram program{};
  std::vector<double> numbers;
};

// A variable is loaded and stored by its place in the list. `results` is as long, and empty where nothing is stored.
// Throws an InputError if a term is more than a function of single values.
ScalarCode compile_scalars(const std::vector<equations::Tensor>& variables,
                           const std::vector<equations::Tensor>& results);

}  // namespace ganglion::spiking
