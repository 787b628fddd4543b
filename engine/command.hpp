// One recorded piece of work, with everything that it reads and writes.
#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "engine/block.hpp"
#include "engine/kernel_info.hpp"

namespace ganglion {

struct Operand {
  BlockId block = -1;
  Access access = Access::read;
  Reach reach = Reach::anywhere;
  int offset = 0;
  int stride = 0;
  bool covers_block = false;  // the command touches every value
  std::size_t position = 0;   // of its view among a kernel's arguments

  bool reads() const { return access != Access::write; }
  bool writes() const { return access != Access::read; }
  bool replaces_block() const { return access == Access::write && covers_block; }
};

struct Launch {
  const KernelInfo* kernel;
  std::vector<std::byte> arguments;
};

// C [rows, columns] = or += A [rows, depth] × B [depth, columns]. The operands are A, B and C, all row-major, and a
// transposed one is stored the other way round.
struct Gemm {
  int depth;
  bool transpose_a;
  bool transpose_b;
};

struct Command {
  std::string task;
  int rows = 0;
  int columns = 0;
  std::vector<Operand> operands;
  std::variant<Launch, Gemm> action;

  const Launch* launch() const { return std::get_if<Launch>(&action); }
  const Gemm* gemm() const { return std::get_if<Gemm>(&action); }
  bool is_by_element() const { return launch() != nullptr && !launch()->kernel->by_row; }
  bool is_clear() const;

  // Multiply-adds, or elements.
  std::int64_t work() const { return std::int64_t{rows} * columns * (gemm() != nullptr ? gemm()->depth : 1); }
};

// The commands of one step.
using Program = std::vector<Command>;

enum class Precision { fp32, tf32, bf16 };

}  // namespace ganglion
