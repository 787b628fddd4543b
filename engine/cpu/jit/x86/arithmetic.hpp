// The AVX2 form of each instruction that touches no stream.
#pragma once

#include "engine/cpu/jit/x86/vector_registers.hpp"

namespace ganglion::cpu::x86 {

// Of two arguments. It may destroy the spare register.
void write_binary(Assembler& code, const tracing::Instruction& instruction, const Xbyak::Ymm& result,
                  const Xbyak::Ymm& a, const Xbyak::Operand& b);

// The registers' current instruction, which neither touches a stream nor calls a function.
void write_arithmetic(Assembler& code, const tracing::Instruction& instruction, VectorRegisters& registers);

}  // namespace ganglion::cpu::x86
