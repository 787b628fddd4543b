#include "engine/cpu/jit/x86/arithmetic.hpp"

#include <stdexcept>

namespace ganglion::cpu::x86 {
namespace {

bool commutes(tracing::Opcode opcode) {
  using tracing::Opcode;
  return opcode == Opcode::add || opcode == Opcode::multiply || opcode == Opcode::multiply_add ||
         opcode == Opcode::equal || opcode == Opcode::unequal || opcode == Opcode::bit_and ||
         opcode == Opcode::bit_or || opcode == Opcode::bit_xor;
}

void write_unary(Assembler& code, tracing::Opcode opcode, const Xbyak::Ymm& result, const Xbyak::Ymm& a) {
  using tracing::Opcode;
  constexpr int to_nearest = 8;  // with 8, an inexact result raises no flag
  constexpr int down = 9;
  constexpr int up = 10;
  constexpr int mantissa_bits = 23;
  switch (opcode) {
    case Opcode::sqrt: return code.vsqrtps(result, a);
    case Opcode::floor: return code.vroundps(result, a, down);
    case Opcode::ceil: return code.vroundps(result, a, up);
    case Opcode::round: return code.vroundps(result, a, to_nearest);
    case Opcode::as_exponent: return code.vpslld(result, a, mantissa_bits);
    default: throw std::logic_error("an instruction of one argument has no machine code");
  }
}

// The result replaces the term that is added.
void write_multiply_add(Assembler& code, int a, int b, int c, VectorRegisters& registers) {
  const Xbyak::Ymm factor = registers.in_register(a);
  const bool is_in_place = registers.is_in_register(c) && registers.is_last_use(c);
  const Xbyak::Ymm result = is_in_place ? registers.result_in_place_of(c) : registers.result_apart();
  if (!is_in_place) code.vmovups(result, registers.anywhere(c));
  code.vfmadd231ps(result, factor, registers.anywhere(b));
}

}  // namespace

void write_binary(Assembler& code, const tracing::Instruction& instruction, const Xbyak::Ymm& result,
                  const Xbyak::Ymm& a, const Xbyak::Operand& b) {
  using tracing::Opcode;
  switch (instruction.opcode) {
    case Opcode::add: return code.vaddps(result, a, b);
    case Opcode::subtract: return code.vsubps(result, a, b);
    case Opcode::multiply: return code.vmulps(result, a, b);
    case Opcode::divide: return code.vdivps(result, a, b);
    case Opcode::larger: return code.vmaxps(result, a, b);
    case Opcode::smaller: return code.vminps(result, a, b);
    case Opcode::less: return code.vcmpltps(result, a, b);
    case Opcode::at_most: return code.vcmpleps(result, a, b);
    case Opcode::equal: return code.vcmpeqps(result, a, b);
    case Opcode::unequal: return code.vcmpneqps(result, a, b);
    case Opcode::blend: return code.vblendps(result, a, b, instruction.immediate);
    case Opcode::bit_and: return code.vandps(result, a, b);
    case Opcode::bit_or: return code.vorps(result, a, b);
    case Opcode::bit_xor: return code.vxorps(result, a, b);
    case Opcode::largest:
      // A mask with all bits set is a NaN.
      code.vcmpunordps(Xbyak::Ymm(spare_register), a, b);
      code.vmaxps(result, a, b);
      return code.vorps(result, result, Xbyak::Ymm(spare_register));
    default: throw std::logic_error("an instruction of two arguments has no machine code");
  }
}

void write_arithmetic(Assembler& code, const tracing::Instruction& instruction, VectorRegisters& registers) {
  using tracing::Opcode;
  if (instruction.opcode == Opcode::constant) return;  // it is loaded where it is needed
  auto [a, b, c] = instruction.inputs;
  // Only the second argument can be in memory.
  if (commutes(instruction.opcode) && !registers.is_in_register(a)) std::swap(a, b);
  if (instruction.opcode == Opcode::multiply_add) return write_multiply_add(code, a, b, c, registers);
  const Xbyak::Ymm first = registers.in_register(a);
  if (instruction.opcode == Opcode::select) {
    const Xbyak::Ymm otherwise = registers.in_register(c);
    const Xbyak::Ymm result = registers.result();
    return code.vblendvps(result, otherwise, registers.anywhere(b), first);
  }
  const Xbyak::Ymm result = registers.result();
  if (b < 0) return write_unary(code, instruction.opcode, result, first);
  write_binary(code, instruction, result, first, registers.anywhere(b));
}

}  // namespace ganglion::cpu::x86
