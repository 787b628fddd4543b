// Turns the instructions for one element into those for a few vectors of elements.
#pragma once

#include <span>
#include <vector>

#include "engine/ir/trace.hpp"

namespace ganglion::cpu::x86 {

constexpr int lanes = 8;

// A reduction adds its input to the total that it keeps in a register.
struct VectorInstruction : tracing::Instruction {
  int column = 0;  // of its first lane, from the start of the chunk
  int used_lanes = lanes;
};

// The columns that one turn of the innermost loop takes.
int chunk_width_of(std::span<const tracing::Instruction> body);

// The vectors take turns instruction by instruction, so that one's latency hides another's. `is_broadcast` tells for
// each stream whether all columns have the same value.
std::vector<VectorInstruction> unroll(std::span<const tracing::Instruction> body, int columns,
                                      const std::vector<bool>& is_broadcast);

// What joins two terms of a reduction, and the bits of the term that changes nothing.
tracing::Opcode join_of(const tracing::Instruction& reduction);
std::uint32_t identity_of(const tracing::Instruction& reduction);

}  // namespace ganglion::cpu::x86
