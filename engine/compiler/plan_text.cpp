#include "engine/compiler/plan_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace ganglion {
namespace {

std::string turns(const Repeat& repeat) {
  return counted(repeat.count, repeat.shifts.empty() ? "iteration" : "time step") +
         (repeat.reverse ? ", backwards" : "");
}

}  // namespace

CommandText command_text(const Command& command, const Model& model, const std::set<BlockId>& starred) {
  std::vector<std::string> written;
  for (const Operand& operand : command.operands) {
    if (operand.writes())
      written.push_back(model.blocks[operand.block].address + (starred.contains(operand.block) ? "*" : ""));
  }
  const Gemm* gemm = command.gemm();
  return {
      std::string(command.launch() != nullptr ? command.launch()->kernel->name
                  : gemm != nullptr           ? "Gemm"
                  : command.host() != nullptr ? "Host"
                                              : "Convolve"),
      fmt::format("{} x {}{}", command.rows, command.columns, gemm != nullptr ? fmt::format(" x {}", gemm->depth) : ""),
      fmt::format("{}", fmt::join(written, ", "))};
}

std::string condition_text(const Command& command, const Model& model) {
  if (command.repeat() != nullptr) return "for each of " + turns(*command.repeat());
  return fmt::format("if {} is raised", model.blocks[command.branch()->signal].address);
}

std::string job_title(const Job& job, const Model& model) {
  const Command& first = job.commands.front();
  switch (job.layout) {
    case Layout::elements: return "element by element";
    case Layout::rows: return "row by row";
    case Layout::planes: return "plane by plane";
    case Layout::product: return job.commands.size() > 1 ? "a product, then element by element" : "a product";
    case Layout::library:
      return first.host() != nullptr   ? "a round trip to the host"
             : first.gemm() != nullptr ? "a large product"
                                       : "a convolution by cuDNN";
    case Layout::recurrence:
      return fmt::format("{}, in one kernel with the weights on the chip, {} for each row", turns(*first.repeat()),
                         counted(job.cluster->blocks, "thread block"));
    default: return first.task + ", " + condition_text(first, model);
  }
}

}  // namespace ganglion
