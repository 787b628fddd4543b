#pragma once

#include "engine/cuda/gpu.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion::cuda {

std::unique_ptr<Executor> make_stepwise_executor(Gpu& gpu, const Plan& plan, Memory& memory);
std::unique_ptr<Executor> make_graph_executor(Gpu& gpu, const Plan& plan, Memory& memory);
std::unique_ptr<Executor> make_resident_executor(Gpu& gpu, std::span<const Member> members);

}  // namespace ganglion::cuda
