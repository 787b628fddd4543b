// The pointers of generated loops, and the loads and stores through them. rbx counts the bytes of the innermost loop,
// and the outer loops move the pointers. No lane past the end of a row is ever touched.
#pragma once

#include <optional>

#include "engine/cpu/jit/machine_loops.hpp"
#include "engine/cpu/jit/x86/assembler.hpp"

namespace ganglion::cpu::x86 {

class Streams {
 public:
  // Writes the code that takes the function's arguments. With `makes_calls`, pointers get only registers that last.
  Streams(Assembler& code, const Loops& loops, bool makes_calls);

  void load(const Xbyak::Ymm& to, const VectorInstruction& instruction);
  void store(const VectorInstruction& instruction, const Xbyak::Ymm& from);

  // After a turn of this outer loop.
  void advance(std::size_t loop);

  // After anything else has used rax or changed rbx, and where a jump may land.
  void forget_address() { in_rax_.reset(); }

 private:
  std::int64_t step_of(std::size_t stream) const { return loops_.pointers[stream].strides.back(); }
  Xbyak::Address slot_of(std::size_t stream) const;
  Xbyak::RegExp start_of(std::size_t stream);
  void prefetch_next_turn(const VectorInstruction& instruction, const Xbyak::RegExp& start);
  void load_half(const Xbyak::Xmm& to, const Xbyak::RegExp& first, int step_bytes, int count);
  void store_half(const Xbyak::RegExp& first, const Xbyak::Xmm& from, int step_bytes, int count);

  Assembler& code_;
  const Loops& loops_;
  std::vector<Xbyak::Reg64> registers_;  // of the first streams; the other pointers are in the frame
  int slots_;
  std::optional<std::size_t> in_rax_;
};

}  // namespace ganglion::cpu::x86
