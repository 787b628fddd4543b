// The statements of a resident kernel's step. They may use `is_last`, which is true in a launch's last step.
#pragma once

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

// The ThreadLayout type of kernels/core/resident.cuh.
std::string thread_layout_type(const ThreadLayout& layout, int cluster_blocks);

class ResidentJobWriter {
 public:
  // The context's pointers lead to wherever each block is placed.
  ResidentJobWriter(const resident::Residence& residence, const JobContext& context)
      : residence_(residence), context_(context) {}

  void write(Code& code, std::span<const Phase> phases);

  // What the sharded products so far need before the first step.
  const Code& setup() const { return setup_; }

 private:
  void write(Code& code, const Job& job);
  void write_branch(Code& code, const Job& job);
  void write_repeat(Code& code, const Job& job);
  void write_elements(Code& code, const Job& job) const;
  void write_rows(Code& code, const Job& job) const;
  void write_product(Code& code, const Job& job);
  std::string fragments_function(const Job& job) const;

  const resident::Placement& placement(const Operand& operand) const { return residence_.placements.at(operand.block); }
  std::string start(const Operand& operand) const;
  int pitch(const Operand& operand) const;
  ViewSource view(const Operand& operand) const { return {start(operand), pitch(operand), 1}; }
  std::string matrix_operand(const MatrixProduct& product, const Operand& operand) const;
  MemoryAccess access(const Command& command, const Operand& operand, int threads) const;
  Accesses accesses(const Command& command, int threads) const;

  const resident::Residence& residence_;
  const JobContext& context_;
  std::map<BlockId, std::string> shifts_;  // by the loops around the current job
  int depth_ = 0;                          // of loops and branches
  Code setup_;
};

}  // namespace ganglion::cuda
