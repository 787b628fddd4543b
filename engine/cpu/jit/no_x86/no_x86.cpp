#include <stdexcept>

#include "engine/cpu/jit/machine_loops.hpp"

namespace ganglion::cpu {

bool can_generate_loops() { return false; }

MachineCode generate(const Loops& /*loops*/) { throw std::logic_error("this build generates no machine code"); }

}  // namespace ganglion::cpu
