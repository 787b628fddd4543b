// The statements of one job, and what their generators share. They only call the kernels' own bodies and the parts in
// kernels/core/*.cuh, with every size and setting a constant.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/compiler/plan.hpp"
#include "engine/cuda/codegen/kernel_ir.hpp"

namespace ganglion::cuda {

struct LaunchShape {
  std::int64_t thread_blocks = 0;
  int threads = 0;
  int shared_bytes = 0;
  int cluster_blocks = 1;
  std::optional<int> blocks_per_multiprocessor;  // that the compiler must leave registers for
  std::size_t mail_bytes = 0;  // of device memory, through which all its thread blocks wait for each other
};

// The code may use `block`, its thread block's number within the job, the floats of `shared`, and the words of `mail`.
struct JobSource {
  Code code;
  LaunchShape shape;
  std::set<BlockId> stored;
  std::set<BlockId> passed_between_threads;  // through device memory, so the compiler must heed barriers for them

  // Returns the address.
  std::string allocate_shared(std::int64_t floats);
};

struct JobContext {
  const std::vector<Block>& blocks;
  Precision precision;
  Symbols& symbols;
  std::function<std::string(BlockId)> pointer;  // asking for it makes the block a parameter of the kernel
  std::set<BlockId> moving;                     // in a loop, by steps that may spoil their alignment

  const char* type(BlockId block) const;
  std::string start(const Operand& operand) const;
  std::string variable(Symbols::Kind kind, BlockId block) const { return symbols.add(kind, blocks[block].address); }
};

JobSource tile_job_source(const Job& job, const JobContext& context);
JobSource row_job_source(const Job& job, const JobContext& context);
JobSource band_job_source(const Job& job, const JobContext& context);
JobSource weights_gradient_source(const Job& job, const JobContext& context);
JobSource attention_source(const Job& job, const JobContext& context);
JobSource recurrence_source(const Job& job, const JobContext& context);
JobSource resident_loop_source(const Job& job, const JobContext& context);

const char* type_of(const Block& block);

// The tasks that the commands come from, each once.
std::string tasks_of(std::span<const Command> commands);

std::string plus(const std::string& pointer, std::int64_t offset);

// Where a kernel's body finds an operand. The element at (row, column) is `pointer[row * stride + column * step]`.
struct ViewSource {
  std::string pointer;
  int stride;
  int step;

  static ViewSource of_register(const std::string& name) { return {"&" + name, 0, 0}; }
};

using Views = std::function<ViewSource(const Operand&)>;

// The kernel's struct, whose call runs its body.
std::string kernel_expression(const Command& command, const Views& view_of);

// The MatrixOperand type of a product's `a` or `b`. A `stride` replaces its own, for a copy with padded rows.
std::string matrix_operand_type(const MatrixProduct& product, const Operand& operand, std::optional<int> stride = {});

// What to add to a pointer for the element whose row-major number along the axes is `number`, as " + ...".
std::string strided_offset(std::span<const StridedAxis> axes, const std::string& number);

// Operands that a thread holds in registers from one command to the next.
class HeldOperands {
 public:
  struct Held {
    std::string name;
    Operand operand;  // its first use
    MemoryAccess access;
    bool is_written;
  };

  explicit HeldOperands(const JobContext& context) : context_(context) {}

  std::string hold(const Operand& operand, const MemoryAccess& access);
  const std::vector<Held>& all() const { return held_; }

 private:
  const JobContext& context_;
  std::vector<Held> held_;
};

// For jobs in which a thread block of `threads` has a `row`.

// Runs `body` with each `column`.
void for_each_column(Code& code, std::int64_t columns, int threads, const Code::Body& body);

void launch_on_row(Code& code, const Command& command, int threads, const Views& view_of);

// A block's row, which passes through registers so that its load can start long before its store.
class StagedRow {
 public:
  StagedRow(const JobContext& context, BlockId block, int length, int threads);

  void declare(Code& code) const;
  void load(Code& code, const std::string& from) const;
  void store(Code& code, const std::string& to) const;

 private:
  MemoryAccess access(bool writes) const;

  std::string name_;
  BlockId block_;
  int length_;
  int threads_;
};

}  // namespace ganglion::cuda
