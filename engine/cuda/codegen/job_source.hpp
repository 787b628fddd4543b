// CUDA source for one fused job. It only calls the kernels' own bodies, with every size and setting a constant.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/compiler/plan.hpp"

namespace ganglion::cuda {

// The code may use `block`, its thread block's number within the job, and `shared`.
struct JobSource {
  std::string code;
  std::int64_t thread_blocks = 0;
  int shared_floats = 0;
  int cluster_blocks = 1;
  std::set<BlockId> stored;
  std::set<BlockId> passed_between_threads;  // through device memory, so the compiler must heed barriers for them
};

const char* type_of(const Block& block);

// A whole source file, in which `definitions` can use every kernel.
std::string with_kernel_headers(const std::string& definitions);

// The name of the pointer to a block. Asking for it makes it a parameter of the kernel.
using PointerName = std::function<std::string(BlockId)>;

struct JobContext {
  const std::vector<Block>& blocks;
  Precision precision;
  PointerName pointer;

  const char* type(BlockId block) const { return type_of(blocks[block]); }
  std::string start(const Operand& operand) const;
};

JobSource tile_job_source(const Job& job, const JobContext& context);
JobSource row_job_source(const Job& job, const JobContext& context);

JobSource recurrence_source(const Job& job, const JobContext& context);

// What they have in common.

// The kernel's struct as an expression. `view` gives each operand's pointer, stride and step.
std::string kernel_expression(const Command& command, const std::function<std::string(const Operand&)>& view);

// A statement in which the thread block runs a launch on `row`.
std::string row_call(const Command& command, const std::function<std::string(const Operand&)>& view);

// The MatrixOperand type of operand 0 or 1 of a product.
std::string matrix_operand_type(const Command& product, int operand);

}  // namespace ganglion::cuda
