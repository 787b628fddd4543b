#include "engine/cpu/jit/x86/vector_registers.hpp"

#include <algorithm>

namespace ganglion::cpu::x86 {

VectorRegisters::VectorRegisters(Assembler& code, std::span<const VectorInstruction> instructions, int count)
    : code_(code), instructions_(instructions), values_(instructions.size()), holders_(count, -1) {
  for (int index = 0; index < std::ssize(instructions); ++index) {
    for (const int input : instructions[index].inputs) {
      if (input >= 0) values_[input].uses.push_back(index);
    }
  }
}

void VectorRegisters::advance() {
  for (const int input : instructions_[now_].inputs) {
    if (input < 0 || !is_last_use(input)) continue;
    Value& value = values_[input];
    if (value.reg >= 0 && holders_[value.reg] == input) holders_[value.reg] = -1;
    if (value.slot >= 0) free_slots_.push_back(std::exchange(value.slot, -1));
  }
  ++now_;
}

Xbyak::Ymm VectorRegisters::in_register(int value) {
  if (is_in_register(value)) return Xbyak::Ymm(values_[value].reg);
  const int reg = free_register();
  code_.vmovups(Xbyak::Ymm(reg), anywhere(value));
  return assign(reg, value);
}

const Xbyak::Operand& VectorRegisters::anywhere(int value) {
  if (is_in_register(value)) return last_register_ = Xbyak::Ymm(values_[value].reg);
  const VectorInstruction& maker = instructions_[value];
  return last_address_.emplace(maker.opcode == tracing::Opcode::constant ? code_.constant(maker.immediate)
                                                                         : code_.ptr[code_.rsp + values_[value].slot]);
}

Xbyak::Ymm VectorRegisters::result() {
  for (const int input : instructions_[now_].inputs) {
    if (input >= 0 && is_in_register(input) && is_last_use(input)) return result_in_place_of(input);
  }
  return result_apart();
}

Xbyak::Ymm VectorRegisters::result_apart() { return assign(free_register(), now_); }

Xbyak::Ymm VectorRegisters::result_in_place_of(int value) { return assign(values_[value].reg, now_); }

void VectorRegisters::spill_all() {
  for (int reg = 0; reg < std::ssize(holders_); ++reg) {
    if (holders_[reg] >= 0) spill(reg);
  }
}

bool VectorRegisters::is_input(int value) const { return std::ranges::count(instructions_[now_].inputs, value) > 0; }

int VectorRegisters::next_use(int value) const { return *std::ranges::lower_bound(values_[value].uses, now_); }

int VectorRegisters::free_register() {
  if (const auto free = std::ranges::find(holders_, -1); free != holders_.end())
    return static_cast<int>(free - holders_.begin());
  // A constant goes first, since it costs no store, and most instructions can read it from memory.
  const auto urge_to_spill = [&](int value) {
    if (value == now_ || is_input(value)) return -1;
    return instructions_[value].opcode == tracing::Opcode::constant ? INT32_MAX : next_use(value);
  };
  const auto reg = static_cast<int>(std::ranges::max_element(holders_, {}, urge_to_spill) - holders_.begin());
  spill(reg);
  return reg;
}

void VectorRegisters::spill(int reg) {
  const int holder = std::exchange(holders_[reg], -1);
  Value& value = values_[holder];
  value.reg = -1;
  if (value.slot >= 0 || is_last_use(holder) || instructions_[holder].opcode == tracing::Opcode::constant) return;
  if (free_slots_.empty()) free_slots_.push_back(code_.reserve(vector_bytes));
  value.slot = free_slots_.back();
  free_slots_.pop_back();
  code_.vmovaps(code_.ptr[code_.rsp + value.slot], Xbyak::Ymm(reg));
}

Xbyak::Ymm VectorRegisters::assign(int reg, int value) {
  holders_[reg] = value;
  values_[value].reg = reg;
  return Xbyak::Ymm(reg);
}

}  // namespace ganglion::cpu::x86
