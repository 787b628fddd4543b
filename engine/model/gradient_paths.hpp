#pragma once

#include "engine/model/model.hpp"

namespace ganglion {

// For Model::leads_to_objective. It needs no node to be built.
std::vector<bool> nodes_before_objectives(const Model& model);

// Whether a loop that is about to be built stands between the weights of its network and a loss, and can be unrolled.
bool should_unroll(const Model& model, NodeId loop);

// Reports whatever keeps a network's gradient from its weights.
void check_gradient_paths(const Model& model, Diagnostics& diagnostics);

}  // namespace ganglion
