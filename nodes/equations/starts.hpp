// The values that weights and state start from.
#pragma once

#include <functional>
#include <memory>

#include "nodes/equations/description.hpp"
#include "nodes/equations/interpreter.hpp"

namespace ganglion::equations {

// For a value that is as simple as a start must be. `key` is for its random numbers.
bool can_compute_on_host(Tensor value);
Array compute_on_host(Tensor value, std::int64_t key);

// A state's shape has the batch axis here. The start may use the interpreter's numbers, and the widths of its other
// names.
Tensor start_of(const Declaration& declaration, const Shape& shape, bool is_weight, Interpreter interpreter);

// The same for Block::initial, which computes it on the host. It is empty for zeros.
std::function<std::shared_ptr<const Array>()> initial_values(const Declaration& declaration, const Shape& shape,
                                                             bool is_weight, const Interpreter& interpreter,
                                                             std::int64_t key);

}  // namespace ganglion::equations
