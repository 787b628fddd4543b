// A program arranged for an executor. Phases run one after another, the jobs of a phase are independent, and the
// commands of a job depend on each other only within an element, a row or a plane.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "engine/compiler/resident/residence.hpp"
#include "engine/ir/command.hpp"

namespace ganglion {

enum class JobKind {
  elements,  // a worker takes each element through every command
  rows,      // a team takes each row through every command, thin products included
  planes,    // element commands on some planes of images, and then one that reads those planes
  product,   // a product or a batch of them, then element commands on each value as it is finished
  library,   // a large product with its epilogue, a large batch of products, a large convolution or a visit to the host
  nested,    // a Repeat or Branch, whose body has phases of its own
  recurrence,  // a Repeat in one kernel, with its state and its weights on the chip
  bands,  // a worker takes a band of rows through a convolution, element commands, norms of rows and sums of columns
  solo,   // attention, or the gradient of a convolution's weights, which have loops of their own
};

// Thread blocks that each find `share` results of a row's product, with `lanes` threads for every four.
struct Cluster {
  int blocks;
  int share;
  int lanes;
};

// Thread blocks that share a product for a group of rows. See kernels/core/group_product.cuh for the sizes.
struct RowGroups {
  int blocks;
  int eights;
  int down;
  int depth;
  int slices;
  bool is_in_cluster;

  int height() const { return 8 * eights; }
};

struct Job;
struct Plan;
using Phase = std::vector<Job>;

struct Job {
  JobKind kind = JobKind::elements;
  std::vector<Command> commands;
  std::set<BlockId> unstored;        // written, and wanted by nothing outside the job
  std::vector<Phase> inner;          // of a nested job
  std::optional<Cluster> cluster;    // of a recurrence around one product
  std::optional<RowGroups> groups;   // of a larger one
  std::shared_ptr<const Plan> turn;  // of any other recurrence, as a resident plan
  bool keeps_rows_apart = false;     // a time loop whose body is one job, which the CPU takes through all turns
  bool only_in_last_step = false;    // of a resident launch, since only the host reads its results

  // What it asks of a GPU's thread block. The order of its sums follows from `threads`, which is a power of two.
  int threads = kernels::block_threads;
  int most_shared_bytes = 40 * 1024;  // for rows or partial sums; a kernel gets 48 KB without asking

  int rows() const { return commands.front().rows; }
  int columns() const { return commands.front().columns; }
};

// The first phase of the next step may run beside phase `beside`, if `doubled` alternate between two buffers.
struct Overlap {
  std::size_t beside;
  std::set<BlockId> doubled;
};

// The phases in which a block is used, if nothing wants it outside them.
struct Lifetime {
  std::size_t first;
  std::size_t last;
};

using Lifetimes = std::map<BlockId, Lifetime>;

struct Plan {
  std::vector<Phase> phases;
  std::optional<Overlap> overlap;
  Lifetimes lifetimes;
  std::optional<resident::Residence> residence;  // if the phases run in one kernel
  std::vector<std::string> round_trips;          // the tasks that wait for the host
  bool fused = false;
  bool may_be_captured = true;
  bool may_generate_loops = true;
  Precision precision = Precision::fp32;
};

struct Passes {
  bool store_first = true;    // the first addition to a cleared block becomes a store
  bool drop_unread = true;    // commands whose results nobody reads are left out
  bool fuse = true;           // commands join into jobs, and jobs into phases
  bool overlap = true;        // the next step's inputs are prepared during this one
  bool keep_on_chip = true;   // a recurrence that fits becomes one kernel
  bool use_cudnn = true;      // large convolutions are left to cuDNN
  bool share_memory = true;   // blocks that are never needed together take turns in a buffer
  bool upload_data = true;    // data that fits is copied to the GPU
  bool use_clusters = true;   // thread blocks work together, where the GPU can
  bool capture = true;        // steps are replayed as CUDA graphs
  bool jit = true;            // the CPU generates machine code for the kernels that it can trace
  bool channels_last = true;  // convolutions work on such images, and make no matrix of patches

  bool operator==(const Passes&) const = default;
};

struct Target {
  Precision precision = Precision::fp32;
  resident::Chip chip;
  int resident_threads = 0;  // 0 unless the plan is to be resident
  bool has_blas = true;      // else the device multiplies at any size by itself, and fuses as it does

  bool operator==(const Target&) const = default;
};

// `kept` tells for each block whether its value must be there after a step.
Plan make_plan(Program program, const std::vector<Block>& blocks, const std::vector<bool>& kept, Passes passes,
               Target target);

// A plan for steps after which nobody looks, if that saves enough. A resident kernel needs none, and on the other GPU
// executors it would double the time of compiling.
std::optional<Plan> make_unobserved_plan(const Program& program, const std::vector<Block>& blocks,
                                         const std::vector<bool>& kept, Passes passes, Target target);

// Whether a Repeat with a tiling can be one kernel, however much of it is observed.
bool fits_on_chip(const Repeat& tiled, const std::vector<Block>& blocks, Passes passes, Target target);

inline std::int64_t ceil_div(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

// Nested jobs too.
template <class Visitor>
void for_each_job(std::span<const Phase> phases, const Visitor& visit) {
  for (const Phase& phase : phases) {
    for (const Job& job : phase) {
      visit(job);
      for_each_job(job.inner, visit);
    }
  }
}

template <class Visitor>
void for_each_command(const Phase& phase, Visitor visit) {
  for (const Job& job : phase) {
    for (const Command& command : job.commands) visit(command);
  }
}

template <class Visitor>
void for_each_operand(const Phase& phase, Visitor visit) {
  for_each_command(phase, [&](const Command& command) {
    for (const Operand& operand : command.operands) visit(operand);
  });
}

}  // namespace ganglion
