// What a command computes for each of its elements, as a list of instructions. See tracer.hpp.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "engine/ir/command.hpp"

namespace ganglion::tracing {

constexpr int longest_reduced_row = 4096;  // a longer one needs a total in double precision

enum class Opcode {
  constant,  // whose bits are the immediate

  // Their immediate is the number of a stream.
  load,
  store,
  store_sum,  // of the row
  store_max,

  add,
  subtract,
  multiply,
  divide,
  multiply_add,
  larger,   // a > b ? a : b
  smaller,  // a < b ? a : b
  largest,  // NaN if either is
  sqrt,
  floor,
  ceil,
  round,
  less,
  at_most,
  equal,
  unequal,
  select,  // a ? b : c
  blend,   // b in the lanes whose bits the immediate has, and else a
  bit_and,
  bit_or,
  bit_xor,
  as_exponent,

  // These call the C library.
  log,
  log1p,
  sin,
  cos,
  erf,
  pow,
  atan2,
  fmod,
};

struct Instruction {
  Opcode opcode;
  std::array<int, 3> inputs{-1, -1, -1};  // earlier instructions
  std::uint32_t immediate = 0;

  bool reduces() const { return opcode == Opcode::store_sum || opcode == Opcode::store_max; }
  bool writes() const { return opcode == Opcode::store || reduces(); }
  bool has_stream() const { return opcode == Opcode::load || writes(); }
  bool calls() const { return opcode >= Opcode::log; }

  bool operator==(const Instruction&) const = default;
  std::strong_ordering operator<=>(const Instruction&) const = default;
};

// Where each element finds its value of an operand.
struct Stream {
  const Operand* operand;
  StridedAxes rows;       // which together count through the rows
  int step;               // from one column to the next
  bool is_total = false;  // several elements make one value, so no element has the finished one

  bool is_same(const Stream& other) const {
    return operand->block == other.operand->block && operand->offset() == other.operand->offset() &&
           rows == other.rows && step == other.step && is_total == other.is_total;
  }
};

struct Trace {
  int rows;  // a multiple of those of the launch, or of the matrices in the batch
  int columns;
  std::vector<Stream> streams;
  std::vector<Instruction> instructions;
};

// They run one after the other, and point into the command. There are none if its kernel cannot be traced. That
// follows from the command alone, so what is fused around it never changes how it rounds.
std::vector<Trace> traces_of(const Command& command);

// Whether it is a batch of products that are each too small for a microkernel.
bool is_light_batch(const Command& command);
std::vector<Trace> traces_of_light_batch(const MatrixProduct& product);

inline bool may_be_traced(const Command& command) {
  return command.launch() != nullptr ? command.launch()->kernel->trace != nullptr : is_light_batch(command);
}

}  // namespace ganglion::tracing
