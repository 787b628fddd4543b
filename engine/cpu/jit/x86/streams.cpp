#include "engine/cpu/jit/x86/streams.hpp"

#include <algorithm>
#include <cstdlib>

namespace ganglion::cpu::x86 {
namespace {

constexpr int half_lanes = lanes / 2;

// Xbyak takes a negative distance as an unsigned number.
Xbyak::RegExp moved(const Xbyak::RegExp& address, std::int64_t bytes) {
  return address + static_cast<std::size_t>(bytes);
}

}  // namespace

Streams::Streams(Assembler& code, const Loops& loops, bool makes_calls)
    : code_(code),
      loops_(loops),
      registers_{code.r12, code.r13, code.r14, code.r15},
      slots_(code.reserve(8 * static_cast<int>(loops.pointers.size()))) {
  if (!makes_calls) registers_.insert(registers_.end(), {code.r8, code.r9, code.r10, code.r11, code.rcx});
  for (std::size_t stream = 0; stream < loops.pointers.size(); ++stream) {
    const Loops::Pointer& pointer = loops.pointers[stream];
    const Xbyak::Reg64 address = stream < registers_.size() ? registers_[stream] : code.rax;
    if (pointer.shift == 0) {
      code.mov(address, code.ptr[code.rdi + 8 * stream]);
    } else {
      code.mov(address, 4 * pointer.shift);
      code.imul(address, code.rdx);
      code.add(address, code.ptr[code.rdi + 8 * stream]);
    }
    if (pointer.is_temporary) code.add(address, code.rsi);
    if (stream >= registers_.size()) code.mov(slot_of(stream), address);
  }
}

void Streams::load(const Xbyak::Ymm& to, const VectorInstruction& instruction) {
  const auto step = static_cast<int>(4 * step_of(instruction.immediate));
  const Xbyak::RegExp first = moved(start_of(instruction.immediate), instruction.column * step);
  const int count = instruction.used_lanes;
  if (step == 0) return code_.vbroadcastss(to, code_.ptr[first]);
  prefetch_next_turn(instruction, first);
  if (step == 4 && count == lanes) return code_.vmovups(to, code_.ptr[first]);
  load_half(Xbyak::Xmm(to.getIdx()), first, step, std::min(count, half_lanes));
  if (count <= half_lanes) return;
  load_half(Xbyak::Xmm(spare_register), moved(first, half_lanes * step), step, count - half_lanes);
  code_.vinsertf128(to, to, Xbyak::Xmm(spare_register), 1);
}

void Streams::store(const VectorInstruction& instruction, const Xbyak::Ymm& from) {
  const auto step = static_cast<int>(4 * step_of(instruction.immediate));
  const Xbyak::RegExp first = moved(start_of(instruction.immediate), instruction.column * step);
  const int count = instruction.used_lanes;
  prefetch_next_turn(instruction, first);
  if (step == 4 && count == lanes) return code_.vmovups(code_.ptr[first], from);
  store_half(first, Xbyak::Xmm(from.getIdx()), step, std::min(count, half_lanes));
  if (count <= half_lanes) return;
  code_.vextractf128(Xbyak::Xmm(spare_register), from, 1);
  store_half(moved(first, half_lanes * step), Xbyak::Xmm(spare_register), step, count - half_lanes);
}

// The loop inside has moved them already, unless it is the innermost.
void Streams::advance(std::size_t loop) {
  const bool inner_has_moved = loop + 2 < loops_.lengths.size();
  for (std::size_t stream = 0; stream < loops_.pointers.size(); ++stream) {
    const std::vector<std::int64_t>& strides = loops_.pointers[stream].strides;
    const std::int64_t bytes =
        4 * (strides[loop] - (inner_has_moved ? loops_.lengths[loop + 1] * strides[loop + 1] : 0));
    stream < registers_.size() ? code_.add_constant(registers_[stream], bytes)
                               : code_.add_constant(slot_of(stream), bytes);
  }
  forget_address();
}

Xbyak::Address Streams::slot_of(std::size_t stream) const { return code_.qword[code_.rsp + slots_ + 8 * stream]; }

// Of the current chunk.
Xbyak::RegExp Streams::start_of(std::size_t stream) {
  const std::int64_t step = step_of(stream);
  const bool has_register = stream < registers_.size();
  if (step != 0 && step != 1) {
    if (std::exchange(in_rax_, stream) == stream) return code_.rax;
    code_.imul(code_.rax, code_.rbx, static_cast<int>(step));
    has_register ? code_.add(code_.rax, registers_[stream]) : code_.add(code_.rax, slot_of(stream));
    return code_.rax;
  }
  if (!has_register && std::exchange(in_rax_, stream) != stream) code_.mov(code_.rax, slot_of(stream));
  const Xbyak::RegExp row = has_register ? registers_[stream] : code_.rax;
  return step == 0 ? row : row + code_.rbx;
}

// A sequence's rows are short and far apart, so the processor does not foresee them.
void Streams::prefetch_next_turn(const VectorInstruction& instruction, const Xbyak::RegExp& start) {
  constexpr int values_of_a_line = 16;
  constexpr std::int64_t farthest = 1 << 20;
  const std::int64_t shift = loops_.pointers[instruction.immediate].shift;
  if (shift == 0 || std::abs(shift) > farthest || step_of(instruction.immediate) != 1 ||
      instruction.column % values_of_a_line != 0)
    return;
  code_.prefetcht0(code_.ptr[moved(start, 4 * shift)]);
}

// The lanes past `count` become zero. A masked move would be shorter, but a masked store takes 18 cycles on Zen 3.
void Streams::load_half(const Xbyak::Xmm& to, const Xbyak::RegExp& first, int step_bytes, int count) {
  if (step_bytes == 4 && count == half_lanes) return code_.vmovups(to, code_.ptr[first]);
  const bool has_pair = step_bytes == 4 && count >= 2;
  has_pair ? code_.vmovsd(to, code_.ptr[first]) : code_.vmovss(to, code_.ptr[first]);
  for (int lane = has_pair ? 2 : 1; lane < count; ++lane)
    code_.vinsertps(to, to, code_.ptr[moved(first, lane * step_bytes)], lane * 16);
}

void Streams::store_half(const Xbyak::RegExp& first, const Xbyak::Xmm& from, int step_bytes, int count) {
  if (step_bytes == 4 && count == half_lanes) return code_.vmovups(code_.ptr[first], from);
  const bool has_pair = step_bytes == 4 && count >= 2;
  has_pair ? code_.vmovsd(code_.ptr[first], from) : code_.vmovss(code_.ptr[first], from);
  for (int lane = has_pair ? 2 : 1; lane < count; ++lane)
    code_.vextractps(code_.ptr[moved(first, lane * step_bytes)], from, lane);
}

}  // namespace ganglion::cpu::x86
