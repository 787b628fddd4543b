// A program arranged for an executor. Phases run one after another, the jobs of a phase are independent, and the
// commands of a job depend on each other only within an element or a row.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "engine/command.hpp"

namespace ganglion {

enum class Layout {
  elements,  // a worker takes each element through every command
  rows,      // a team takes each row through every command, thin products included
  product,   // a product, then element commands on each value as it is finished
  library,   // one large product, left to BLAS
};

struct Job {
  Layout layout = Layout::elements;
  std::vector<Command> commands;
  std::set<BlockId> unstored;  // written, and wanted by nothing outside the job

  int rows() const { return commands.front().rows; }
  int columns() const { return commands.front().columns; }
};

using Phase = std::vector<Job>;

// The first phase of the next step may run beside phase `beside`, if `doubled` alternate between two buffers.
struct Overlap {
  std::size_t beside;
  std::set<BlockId> doubled;
};

struct Plan {
  std::vector<Phase> phases;
  std::optional<Overlap> overlap;
  bool fused = false;
  Precision precision = Precision::fp32;
};

struct Passes {
  bool store_first = true;  // the first addition to a cleared block becomes a store
  bool drop_unread = true;  // commands whose results nobody reads are left out
  bool fuse = true;         // commands join into jobs, and jobs into phases
  bool overlap = true;      // the next step's inputs are prepared during this one
};

// `kept` tells for each block whether its value must be there after a step.
Plan make_plan(Program program, const std::vector<Block>& blocks, std::vector<bool> kept, Passes passes,
               Precision precision);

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
