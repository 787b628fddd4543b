// Each node of a spiking network has its own `dt`. Whoever changes it in one and forgets another would get wrong rates
// and no sign of it, so nodes that are wired together are held to one time step, and to one number of neurons.
#pragma once

#include "engine/model/node_type.hpp"
#include "engine/project/graph.hpp"

namespace ganglion::spiking {

// Adds the checks to the library's spiking types, to FiringRate and to Equations.
void add_time_step_checks(Registry& registry);

// Empty unless its `dt` is known to be in ms.
std::optional<double> step_in_ms(const Node& node);

}  // namespace ganglion::spiking
