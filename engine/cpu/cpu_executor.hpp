#pragma once

#include "engine/runtime/devices/memory.hpp"

namespace ganglion::cpu {

std::unique_ptr<Executor> make_executor(const Plan& plan, Memory& memory);
std::unique_ptr<Executor> make_executor(std::span<const Member> members);
std::unique_ptr<Interpreter> make_interpreter(Memory& memory);

}  // namespace ganglion::cpu
