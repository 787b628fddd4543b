#pragma once

#include "engine/model/model.hpp"

namespace ganglion {

// The outputs that a checkpoint holds: the losses and other figures, and those whose values outlast a step, as in an
// If that does not run. Every step computes the rest anew, and they would give away the rows of the last batch.
std::vector<std::string> lasting_outputs(const Model& model);

}  // namespace ganglion
