#include "engine/compiler/plan_text.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion {
namespace {

using namespace std::string_view_literals;

std::string turns(const Repeat& repeat) {
  return counted(repeat.count, repeat.shifts.empty() ? "iteration" : "time step") +
         (repeat.reverse ? ", backwards" : "");
}

}  // namespace

CommandText command_text(const Command& command, const std::vector<Block>& blocks, const std::set<BlockId>& starred) {
  std::vector<std::string> written;
  for (const Operand& operand : command.operands) {
    if (operand.writes())
      written.push_back(blocks[operand.block].address + (starred.contains(operand.block) ? "*" : ""));
  }
  const std::string_view action =
      command.visit([](const Launch& launch) { return launch.kernel->name; }, [](const Gemm&) { return "Gemm"sv; },
                    [](const Convolve&) { return "Convolve"sv; }, [](const Host&) { return "Host"sv; },
                    [](const AllReduce&) { return "AllReduce"sv; }, [](const Repeat&) { return "Repeat"sv; },
                    [](const Branch&) { return "Branch"sv; }, [](const Reduce&) { return "Reduce"sv; },
                    [](const BandSum&) { return "BandSum"sv; });
  std::string sizes = fmt::format("{} x {}", command.rows, command.columns);
  if (command.is_product()) sizes += fmt::format(" x {}", command.product().depth);
  if (command.is_batched_product()) sizes = fmt::format("{} times {}", command.product().batch, sizes);
  if (delivers_spikes(command)) sizes = "for each spike";
  if (command.sharding.shards > 1)
    sizes += command.sharding.by_columns ? ", shared out by columns" : ", shared out by rows";
  return {std::string(action), sizes, fmt::format("{}", fmt::join(written, ", "))};
}

std::string condition_text(const Command& command, const Model& model) {
  if (const Repeat* repeat = command.repeat(); repeat != nullptr && repeat->tiling)
    return fmt::format("for each of {} of {} rows", counted(repeat->count, "tile"), repeat->tiling->rows);
  if (command.repeat() != nullptr) return "for each of " + turns(*command.repeat());
  return fmt::format("if {} is raised", model.blocks[command.branch()->signal].address);
}

std::string job_title(const Job& job, const Model& model) {
  const Command& first = job.commands.front();
  switch (job.kind) {
    case JobKind::elements: return "element by element";
    case JobKind::rows: return "row by row";
    case JobKind::planes: return "plane by plane";
    case JobKind::bands: return first.convolve() != nullptr ? "a convolution, then band by band" : "band by band";
    case JobKind::solo:
      return first.convolve() != nullptr ? "the gradient of a convolution's weights" : "attention in tiles";
    case JobKind::product:
      return fmt::format("{}{}", first.is_batched_product() ? "a batch of products" : "a product",
                         job.commands.size() > 1 ? ", then element by element" : "");
    case JobKind::library:
      if (first.is_product()) return first.is_batched_product() ? "a batch of products" : "a large product";
      return first.visits_host() ? "a round trip to the host" : "a convolution by cuDNN";
    case JobKind::recurrence:
      if (const std::optional<Tiling>& tiling = first.repeat()->tiling) {
        return fmt::format("tile by tile, in one kernel with the weights on the chip; each of {} takes {} of {} rows",
                           counted(tiling->groups, "thread block"), counted(tiling->turns, "tile"), tiling->rows);
      }
      if (job.groups) {
        return fmt::format("{}, in one kernel with the state and the weights on the chip, {} for every {} rows",
                           turns(*first.repeat()), counted(job.groups->blocks, "thread block"), job.groups->height());
      }
      return fmt::format("{}, in one kernel with the state and the weights on the chip, {} for {}",
                         turns(*first.repeat()),
                         counted(job.turn ? job.turn->residence->thread_blocks : job.cluster->blocks, "thread block"),
                         job.turn && job.turn->residence->groups == 1 ? "all rows" : "each row");
    default: return first.task + ", " + condition_text(first, model);
  }
}

}  // namespace ganglion
