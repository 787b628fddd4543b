// The statements of a resident kernel's step. They may use `is_last`, which is true in a launch's last step, and in
// a time loop `group`, the number of their slice of the batch.
#pragma once

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {

// The ThreadLayout type of kernels/core/resident.cuh.
std::string thread_layout_type(const ThreadLayout& layout, bool finds_thread_anew = false);

class ResidentJobWriter {
 public:
  // The context's pointers lead to wherever each block is placed.
  ResidentJobWriter(const resident::Residence& residence, const JobContext& context)
      : residence_(residence), context_(context) {}

  void write(Code& code, std::span<const Phase> phases);

 private:
  // For the operands that an element job holds in registers.
  struct Transfers {
    int batch;
    Code declarations;
    Code loads;
    Code requests;
    Code receipts;
    Code stores;
    Code last_stores;
    Code work;
    bool must_unroll = false;
  };

  void write(Code& code, const Job& job);
  void write_branch(Code& code, const Job& job);
  void write_repeat(Code& code, const Job& job);
  void write_body(Code& code, const Job& job);
  void write_elements(Code& code, const Job& job) const;
  void add_elements(Code& before, const Job& job, HeldOperands& registers, Transfers& transfers) const;
  std::string in_whole_launch(const Command& command, Slicing axis, const std::string& index) const;
  void write_rows(Code& code, const Job& job) const;
  void write_spike_element(const Command& command, const std::string& value, int threads, Transfers& transfers) const;
  std::string route_of(const Command& command) const;
  void add_transfers(Code& before, const HeldOperands::Held& held, Transfers& transfers) const;
  void write_reduction(Code& code, const Job& job) const;
  void write_product(Code& code, const Job& job) const;
  void write_fragments(Code& code, const Job& job) const;

  const resident::Placement& placement(const Operand& operand) const { return residence_.placements.at(operand.block); }
  std::string start(const Operand& operand) const;
  int pitch(const Operand& operand) const;

  // Of the value for `row` and `column`: from the operand's start, from the block's start, and the value itself.
  std::string distance(const Operand& operand) const;
  std::string index(const Operand& operand) const;
  std::string element(const Operand& operand) const { return start(operand) + "[" + distance(operand) + "]"; }

  ViewSource view(const Operand& operand) const { return {start(operand), pitch(operand), 1}; }
  std::string matrix_operand(const MatrixProduct& product, const Operand& operand) const;
  MemoryAccess access(const Command& command, const Operand& operand, int threads) const;
  Accesses accesses(const Command& command, int threads) const;

  const resident::Residence& residence_;
  const JobContext& context_;
  std::map<BlockId, std::string> shifts_;  // by the loops around the current job
  std::string slice_ = residence_.tiles > 0 ? fmt::format("(group * {} + int(step))", residence_.tiles) : "group";
  bool is_in_tile_ = residence_.tiles > 0;  // where products are most of the instructions
  bool is_seldom_run_ = false;
  int depth_ = 0;  // of loops and branches
};

}  // namespace ganglion::cuda
