#include "engine/cpu/jit/x86/unrolling.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace ganglion::cpu::x86 {
namespace {

using tracing::Instruction;
using tracing::Opcode;

class Unroller {
 public:
  explicit Unroller(int columns) : columns_(columns), vectors_((columns + lanes - 1) / lanes) {}

  std::vector<VectorInstruction> run(std::span<const Instruction> body, const std::vector<bool>& is_broadcast) {
    for (const Instruction& instruction : body) {
      std::vector<int> copies;
      const bool is_uniform = instruction.opcode == Opcode::constant ||
                              (instruction.opcode == Opcode::load && is_broadcast[instruction.immediate]);
      if (instruction.reduces()) {
        reduce(instruction);
      } else if (is_uniform) {
        copies.assign(vectors_, append({instruction}));
      } else {
        for (int vector = 0; vector < vectors_; ++vector) copies.push_back(copy(instruction, vector));
      }
      copies_.push_back(std::move(copies));
    }
    return std::move(unrolled_);
  }

 private:
  int append(VectorInstruction instruction) {
    unrolled_.push_back(instruction);
    return static_cast<int>(unrolled_.size()) - 1;
  }

  int used_lanes(int vector) const { return std::min(lanes, columns_ - vector * lanes); }

  // With these bits in the lanes past the end of the row.
  int padded(int value, int vector, std::uint32_t bits) {
    if (used_lanes(vector) == lanes) return value;
    const int padding = append({{.opcode = Opcode::constant, .immediate = bits}});
    return append({{Opcode::blend, {value, padding, -1}, (0xFFU << used_lanes(vector)) & 0xFFU}});
  }

  int copy(Instruction instruction, int vector) {
    for (int& input : instruction.inputs) {
      if (input < 0) continue;
      input = copies_[input][vector];
      // A zero would send the library down its slow path.
      if (instruction.calls()) input = padded(input, vector, std::bit_cast<std::uint32_t>(1.0F));
    }
    return append({instruction, vector * lanes, used_lanes(vector)});
  }

  void reduce(Instruction reduction) {
    std::vector<int> terms = copies_[reduction.inputs[0]];
    terms.back() = padded(terms.back(), vectors_ - 1, identity_of(reduction));
    for (int gap = 1; gap < vectors_; gap *= 2) {
      for (int left = 0; left + gap < vectors_; left += 2 * gap)
        terms[left] = append({{join_of(reduction), {terms[left], terms[left + gap], -1}}});
    }
    reduction.inputs[0] = terms.front();
    append({reduction});
  }

  int columns_;
  int vectors_;
  std::vector<std::vector<int>> copies_;  // of each instruction
  std::vector<VectorInstruction> unrolled_;
};

}  // namespace

// The order of a sum follows from the width, which therefore must not depend on what else is in the body.
int chunk_width_of(std::span<const Instruction> body) {
  constexpr std::size_t longest_small_body = 24;  // four vectors of a longer one would spill many registers
  return (body.size() <= longest_small_body || std::ranges::any_of(body, &Instruction::reduces) ? 4 : 2) * lanes;
}

std::vector<VectorInstruction> unroll(std::span<const Instruction> body, int columns,
                                      const std::vector<bool>& is_broadcast) {
  return Unroller(columns).run(body, is_broadcast);
}

Opcode join_of(const Instruction& reduction) {
  return reduction.opcode == Opcode::store_sum ? Opcode::add : Opcode::largest;
}

std::uint32_t identity_of(const Instruction& reduction) {
  return std::bit_cast<std::uint32_t>(reduction.opcode == Opcode::store_sum ? 0
                                                                            : -std::numeric_limits<float>::infinity());
}

}  // namespace ganglion::cpu::x86
