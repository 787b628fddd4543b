// The code of one function while it is written, with its constants and its frame on the stack.
#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <map>
#include <utility>

#include "engine/cpu/jit/x86/unrolling.hpp"

namespace ganglion::cpu::x86 {

constexpr int vector_bytes = 4 * lanes;

// No value lives in it beyond one instruction.
constexpr int spare_register = 15;

class Assembler : public Xbyak::CodeGenerator {
 public:
  Assembler() : CodeGenerator(Xbyak::DEFAULT_MAX_CODE_SIZE, Xbyak::AutoGrow) {}

  // A vector with these bits in each lane.
  Xbyak::Address constant(std::uint32_t bits) {
    return ptr[rip + pool_ + constants_.emplace(bits, constants_.size()).first->second * vector_bytes];
  }

  // Returns their aligned distance from the stack pointer.
  int reserve(int bytes) { return std::exchange(frame_bytes_, frame_bytes_ + aligned(bytes)); }

  void enter() {
    for (const Xbyak::Reg64& saved : callee_saved()) push(saved);
    mov(rbp, rsp);
    sub(rsp, INT32_MAX);  // until the size of the frame is known
    frame_size_at_ = getSize() - 4;
    and_(rsp, -vector_bytes);
  }

  // The code can run after this, and no longer be changed.
  void finish() {
    vzeroupper();
    mov(rsp, rbp);
    const auto saved = callee_saved();
    for (auto each = saved.rbegin(); each != saved.rend(); ++each) pop(*each);
    ret();
    rewrite(frame_size_at_, frame_bytes_, 4);
    while (getSize() % vector_bytes != 0) int3();
    L(pool_);
    std::vector<std::uint32_t> in_order(constants_.size());
    for (const auto& [bits, index] : constants_) in_order[index] = bits;
    for (const std::uint32_t bits : in_order) {
      for (int lane = 0; lane < lanes; ++lane) dd(bits);
    }
    readyRE();
  }

  // They may be of any size, and destroy rax.
  void add_constant(const Xbyak::Operand& target, std::int64_t value) {
    if (value == 0) return;
    if (value == static_cast<std::int32_t>(value)) return add(target, static_cast<std::uint32_t>(value));
    mov(rax, value);
    add(target, rax);
  }

  void compare_constant(const Xbyak::Reg64& target, std::int64_t value) {
    if (value == static_cast<std::int32_t>(value)) return cmp(target, static_cast<std::uint32_t>(value));
    mov(rax, value);
    cmp(target, rax);
  }

 private:
  static int aligned(int bytes) { return (bytes + vector_bytes - 1) / vector_bytes * vector_bytes; }
  std::array<Xbyak::Reg64, 6> callee_saved() const { return {rbp, rbx, r12, r13, r14, r15}; }

  Xbyak::Label pool_;
  std::map<std::uint32_t, int> constants_;
  int frame_bytes_ = 0;
  std::size_t frame_size_at_ = 0;
};

}  // namespace ganglion::cpu::x86
