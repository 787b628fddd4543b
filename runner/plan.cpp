#include <fmt/format.h>

#include <array>

#include "engine/simulation.hpp"
#include "runner/loading.hpp"
#include "runner/table.hpp"

namespace ganglion::runner {
namespace {

const char* describe(Layout layout) {
  return std::array{"element by element", "row by row", "a product, then element by element", "a product by BLAS"}.at(
      static_cast<std::size_t>(layout));
}

TextRow describe(const Command& command, const Job& job, const Model& model) {
  std::vector<std::string> written;
  for (const Operand& operand : command.operands) {
    if (!operand.writes()) continue;
    written.push_back(model.blocks[operand.block].address + (job.unstored.contains(operand.block) ? "*" : ""));
  }
  const Gemm* gemm = command.gemm();
  return {
      "", command.task, std::string(gemm != nullptr ? "Gemm" : command.launch()->kernel->name),
      fmt::format("{} x {}{}", command.rows, command.columns, gemm != nullptr ? fmt::format(" x {}", gemm->depth) : ""),
      fmt::format("-> {}", fmt::join(written, ", "))};
}

void print_phases(const Plan& plan, const Model& model) {
  for (std::size_t index = 0; index < plan.phases.size(); ++index) {
    const bool early = index == 0 && plan.overlap;
    fmt::print("\nPhase {}{}\n", index + 1,
               early ? fmt::format(", which runs beside phase {} of the step before", plan.overlap->beside + 1) : "");
    for (const Job& job : plan.phases[index]) {
      std::vector<TextRow> rows;
      for (const Command& command : job.commands) rows.push_back(describe(command, job, model));
      fmt::print("  {}:\n{}", describe(job.layout), table_text(rows));
    }
  }
  fmt::print(
      "\nThe jobs of a phase are independent, and the commands of a job are fused.\n"
      "* Nothing outside its job reads this block, so a GPU keeps it on the chip.\n");
}

}  // namespace

void plan(const ProjectOptions& project, const BackendOptions& backend) {
  const BackendRequest request = read_backend(backend);
  const Simulation simulation(checked_model(open_project(project)), {.backend = request, .observe_outputs = false});
  const Plan& planned = simulation.plan();
  std::vector<TextRow> commands;
  for (const Phase& phase : planned.phases) {
    for (const Job& job : phase) {
      for (const Command& command : job.commands) commands.push_back(describe(command, job, simulation.model()));
    }
  }
  fmt::print("{}\nA step is {}, {}. Commands whose results nothing reads or prints are left out.\n",
             runner::describe(simulation.backend()), counted(std::ssize(commands), "command"),
             planned.fused ? "fused into " + counted(std::ssize(planned.phases), "phase") : "none fused");
  if (planned.fused) return print_phases(planned, simulation.model());
  fmt::print("\n{}", table_text(commands));
}

}  // namespace ganglion::runner
