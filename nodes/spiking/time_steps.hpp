// Each node of a spiking network has its own `dt`. Whoever changes it in one and forgets another would get wrong rates
// and no sign of it, so nodes that are wired together are held to one time step.
#pragma once

#include "engine/model/node_type.hpp"

namespace ganglion::spiking {

// Adds the check to the types for which `dt` has a known unit: the library's spiking types, and FiringRate.
void add_time_step_checks(Registry& registry);

}  // namespace ganglion::spiking
