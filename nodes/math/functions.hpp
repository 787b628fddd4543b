// The operators and functions that go value by value, which Expression and Equations share.
#pragma once

#include <string>
#include <vector>

#include "kernels/math/elementwise.hpp"

namespace ganglion::nodes {

struct ElementwiseFunction {
  std::string name;
  std::size_t arguments;
  kernels::Function primitive;
  const char* formula = nullptr;  // in place of a primitive, in terms of the arguments a, b and c
};

const std::vector<ElementwiseFunction>& elementwise_functions();

}  // namespace ganglion::nodes
