// Allocates the vector registers of straight-line code while it is written. If none is free, the value that is needed
// last goes to the stack.
#pragma once

#include <optional>

#include "engine/cpu/jit/x86/assembler.hpp"

namespace ganglion::cpu::x86 {

// A value has the number of the instruction that makes it.
class VectorRegisters {
 public:
  VectorRegisters(Assembler& code, std::span<const VectorInstruction> instructions, int count);

  // The rest is about the current instruction, which at first is number 0.
  void advance();

  bool is_in_register(int value) const { return values_[value].reg >= 0; }
  bool is_last_use(int value) const { return values_[value].uses.back() == now_; }

  Xbyak::Ymm in_register(int value);

  // The register or the memory that holds it. The reference lasts until the next call.
  const Xbyak::Operand& anywhere(int value);

  // For the result. It may be that of an input that is not needed again, unless it is written before the inputs are
  // read.
  Xbyak::Ymm result();
  Xbyak::Ymm result_apart();
  Xbyak::Ymm result_in_place_of(int value);

  // Before a call, which keeps no vector register.
  void spill_all();

 private:
  struct Value {
    std::vector<int> uses;
    int reg = -1;
    int slot = -1;  // in the frame
  };

  bool is_input(int value) const;
  int next_use(int value) const;
  int free_register();
  void spill(int reg);
  Xbyak::Ymm assign(int reg, int value);

  Assembler& code_;
  std::span<const VectorInstruction> instructions_;
  std::vector<Value> values_;
  std::vector<int> holders_;  // for each register a value, or -1
  std::vector<int> free_slots_;
  int now_ = 0;
  Xbyak::Ymm last_register_;
  std::optional<Xbyak::Address> last_address_;
};

}  // namespace ganglion::cpu::x86
