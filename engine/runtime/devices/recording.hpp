#pragma once

#include "engine/ir/scheduler.hpp"
#include "engine/runtime/devices/backend.hpp"

namespace ganglion {

// The step with its convolutions in the form that suits the backend, for a plan that is not resident.
Program record_for(const Backend& backend, const Model& model, Purpose purpose);

}  // namespace ganglion
