// One recorded piece of work, with everything that it reads and writes.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/ir/kernel_info.hpp"
#include "engine/model/block.hpp"
#include "kernels/core/grid.hpp"

namespace ganglion {

struct Operand {
  BlockId block = -1;
  Access access = Access::read;
  Reach reach = Reach::anywhere;
  int offset = 0;
  int stride = 0;
  bool covers_block = false;  // the command touches every value
  std::size_t position = 0;   // of its view among a kernel's arguments
  int width = 0;              // of the row that it lies in, or with `timed` of one time step of that row
  bool timed = false;         // it moves along its rows with each turn of the Repeat around it

  bool reads() const { return access != Access::write; }
  bool writes() const { return access != Access::read; }
  bool replaces_block() const { return access == Access::write && covers_block; }
};

class Ranks;
struct Command;

// Commands in their order, such as those of one step.
using Program = std::vector<Command>;

// How many values further on some blocks are taken to start.
using Shifts = std::map<BlockId, std::int64_t>;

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

// Maps [batch, filters, places] come from sliding weights [filters, channels / groups, taps] over images
// [batch, channels, pixels].
struct Convolution {
  int batch;
  int channels;
  int filters;
  int groups;
  kernels::Window window;

  std::int64_t work() const {
    return std::int64_t{batch} * filters * window.places() * (channels / groups) * window.taps();
  }
};

// For the device's library. The operands are images, weights and maps, and one is added to from the other two.
struct Convolve {
  Convolution shape;
};

// A closed loop through the host. The function gets the value of each operand, and sets those that are written.
struct Host {
  std::function<void(std::span<Array>)> function;
  Ranks* ranks = nullptr;  // in place of a function, each operand is summed over these
};

// In turn t, each block in `shifts` starts t times its shift further on.
struct Repeat {
  int count;
  bool reverse;
  Shifts shifts;
  Program body;

  Shifts shifts_at(int index, Shifts outer) const;
};

// Runs while its signal, one value on the device, is above a half.
struct Branch {
  BlockId signal;
  Program body;
};

struct Command {
  std::string task;
  int rows = 0;
  int columns = 0;
  std::vector<Operand> operands;  // of a Repeat or Branch, one for each block that its body uses
  std::variant<Launch, Gemm, Convolve, Host, Repeat, Branch> action;

  const Launch* launch() const { return std::get_if<Launch>(&action); }
  const Gemm* gemm() const { return std::get_if<Gemm>(&action); }
  const Convolve* convolve() const { return std::get_if<Convolve>(&action); }
  const Host* host() const { return std::get_if<Host>(&action); }
  const Repeat* repeat() const { return std::get_if<Repeat>(&action); }
  const Branch* branch() const { return std::get_if<Branch>(&action); }

  // Null unless it is a Repeat or a Branch.
  const Program* body() const;
  Program* body();

  // Of every Host command in it.
  std::vector<std::string> host_tasks() const;

  bool is_by_element() const { return launch() != nullptr && !launch()->kernel->by_row; }
  bool is_clear() const;
  int pooled_planes() const {
    return launch() != nullptr ? launch()->kernel->pooled_planes(launch()->arguments.data()) : 0;
  }

  // Multiply-adds, or elements.
  std::int64_t work() const;
};

std::int64_t work_of(const Program& program);

Command make_repeat(const std::string& task, Repeat repeat);
Command make_branch(const std::string& task, Branch branch);

// Makes the program use other blocks in place of some.
void substitute_blocks(Program& program, const std::map<BlockId, BlockId>& substitutes);

enum class Precision { fp32, tf32, bf16 };

}  // namespace ganglion
