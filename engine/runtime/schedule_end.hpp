// Keeps a run from going on where its schedule has lowered the learning rate to 0.
#pragma once

#include <cstdint>

#include "engine/runtime/simulation.hpp"

namespace ganglion {

// Whether a schedule that spans the project's `steps` would reach a rate of 0 before `last_step`. A front that knows
// its last step then sets `steps` to that, and any other run stops there. Throws an InputError if that would not help.
bool needs_longer_schedule(const Model& model, std::int64_t last_step);

// How many of these steps may run at once. Throws a Halt if the next would learn nothing, beyond the project's `steps`.
std::int64_t steps_before_schedule_ends(Simulation& simulation, std::int64_t steps);

}  // namespace ganglion
