#pragma once

#include "live/snapshot.hpp"

namespace ganglion::live {

// "after 500 steps", "with the loaded weights"
std::string occasion_of(const Evaluation& evaluation);

// One line for the log.
std::string evaluation_text(const Evaluation& evaluation);

}  // namespace ganglion::live
