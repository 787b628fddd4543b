#pragma once

#include <string>

#include "engine/model/model.hpp"

namespace ganglion::runner {

// The nodes in running order, with their output shapes and numbers of weights.
std::string summary_text(const Model& model);

}  // namespace ganglion::runner
