// How long one thread takes for a job, which decides how many threads share it.
#pragma once

#include "engine/cpu/jit/loop_nest.hpp"

namespace ganglion::cpu {

double microseconds_of(const Job& job, const std::vector<Stage>& stages);

}  // namespace ganglion::cpu
