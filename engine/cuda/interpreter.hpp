#pragma once

#include "engine/cuda/gpu.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion::cuda {

std::unique_ptr<Interpreter> make_interpreter(Gpu& gpu, Memory& memory, Precision precision);

}  // namespace ganglion::cuda
