#pragma once

#include "engine/model/model.hpp"

namespace ganglion {

// Reports whatever keeps a network's gradient from its weights.
void check_gradient_paths(const Model& model, Diagnostics& diagnostics);

}  // namespace ganglion
