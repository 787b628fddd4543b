#pragma once

#include "live/snapshot.hpp"

namespace ganglion::live {

// One line for the log.
std::string evaluation_text(const Evaluation& evaluation);

}  // namespace ganglion::live
