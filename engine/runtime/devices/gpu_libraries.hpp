#pragma once

#include <string>

#include "engine/ir/command.hpp"

namespace ganglion {

// A machine may have the driver without the toolkit. Says which library a GPU lacks for the program, or is empty.
std::string missing_gpu_library(const Program& program, bool may_fuse);

}  // namespace ganglion
