#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "engine/compiler/plan_text.hpp"
#include "engine/runtime/simulation.hpp"
#include "runner/loading.hpp"
#include "runner/output/table.hpp"

namespace ganglion::runner {
namespace {

class PlanPrinter {
 public:
  explicit PlanPrinter(const Simulation& simulation) : simulation_(simulation), plan_(simulation.plan()) {}

  void print() const {
    const Backend& backend = simulation_.backend();
    fmt::print("{}\n{}", describe(backend), simulation_.streaming_note());
    if (!backend.why_not_resident.empty())
      fmt::print("It is not resident, because {}.\n", printable(backend.why_not_resident));
    const auto count = std::ssize(plan_.phases);
    fmt::print("A step is {}.{}\n",
               plan_.residence ? "an iteration of one kernel, " + team_text(*plan_.residence)
               : plan_.fused   ? "fused into " + counted(count, "phase")
                               : counted(count, "command") + ", none fused",
               backend.passes.drop_unread ? " Commands whose results nothing reads or prints are left out." : "");
    print_round_trips();
    print_phases(plan_.phases, plan_.residence ? plan_.residence->blocks : simulation_.model().blocks, "");
    if (plan_.residence) print_placements(*plan_.residence);
    if (!plan_.fused || plan_.residence) return;
    fmt::print(
        "\nThe jobs of a phase are independent, and the commands of a job are fused.\n"
        "* Nothing outside its job reads this block, so a GPU keeps it on the chip.\n");
  }

 private:
  static std::string team_text(const resident::Residence& residence) {
    if (residence.threads == 1) return "in a single thread";
    if (residence.thread_blocks == 1) return "in one thread block";
    return fmt::format("in {}{} thread blocks", residence.spans_grid ? "" : "a cluster of ", residence.thread_blocks);
  }

  static const char* storage_text(resident::Storage storage) {
    using enum resident::Storage;
    if (storage == mailbox) return "a mailbox between the thread blocks";
    if (storage == global || storage == private_global) return "device memory";
    return storage == shared || storage == shared_slots ? "shared memory" : "registers";
  }

  static void print_placements(const resident::Residence& residence) {
    std::vector<TextRow> rows;
    for (const auto& [block, placement] : residence.placements) {
      rows.push_back({residence.blocks[block].address, fmt::format("{}{}", storage_text(placement.storage),
                                                                   placement.is_sharded ? ", shared out" : "")});
    }
    fmt::print("\nA barrier stands between two phases. During a launch the blocks lie in:\n{}", table_text(rows));
  }

  void print_round_trips() const {
    const auto has_branch = [](const auto& self, const std::vector<Phase>& phases) -> bool {
      return std::ranges::any_of(phases, [&](const Phase& phase) {
        return std::ranges::any_of(
            phase, [&](const Job& job) { return job.commands[0].branch() != nullptr || self(self, job.inner); });
      });
    };
    const Backend& backend = simulation_.backend();
    const bool reads_signals = backend.device_kind == DeviceKind::cuda &&
                               (backend.executor == ExecutorKind::stepwise || !plan_.round_trips.empty());
    std::vector<std::string> trips = plan_.round_trips;
    if (reads_signals && has_branch(has_branch, plan_.phases)) trips.emplace_back("each signal that decides a branch");
    fmt::print("Round trips to the host in a step: {}.\n",
               trips.empty() ? "none" : printable(fmt::format("{}", fmt::join(trips, ", "))));
  }

  std::string timing_of(std::size_t phase) const {
    if (phase == 0 && plan_.overlap)
      return fmt::format(", which runs beside phase {} of the step before", plan_.overlap->beside + 1);
    if (!plan_.residence) return "";
    if (phase == 0 && plan_.residence->has_early_phase) return ", which the producer warp runs during the step before";
    const bool is_behind = phase + 1 == plan_.phases.size() && plan_.residence->has_late_phase;
    return is_behind ? ", which the producer warp runs during the step after" : "";
  }

  void print_phases(const std::vector<Phase>& phases, const std::vector<Block>& blocks,
                    const std::string& indent) const {
    for (std::size_t index = 0; index < phases.size(); ++index) {
      if (plan_.fused)
        fmt::print("{}Phase {}{}\n", indent.empty() ? "\n" : indent, index + 1, indent.empty() ? timing_of(index) : "");
      for (const Job& job : phases[index]) print_job(job, blocks, indent + "  ");
    }
  }

  void print_job(const Job& job, const std::vector<Block>& blocks, const std::string& indent) const {
    if (plan_.fused || job.kind == JobKind::nested)
      fmt::print("{}{}:\n", indent, printable(job_title(job, simulation_.model())));
    if (job.kind == JobKind::nested) return print_phases(job.inner, blocks, indent + "  ");
    if (job.turn) return print_phases(job.turn->phases, job.turn->residence->blocks, indent + "  ");
    std::vector<TextRow> rows;
    for (const Command& command : job.cluster ? *job.commands.front().body() : job.commands) {
      const CommandText text = command_text(command, blocks, job.unstored);
      rows.push_back({indent + command.task, text.action, text.sizes, "-> " + text.results});
    }
    fmt::print("{}", table_text(rows));
  }

  const Simulation& simulation_;
  const Plan& plan_;
};

}  // namespace

void plan(const ProjectOptions& project, const BackendOptions& backend) {
  const BackendRequest request = read_backend(backend);
  const Simulation simulation(checked_model(open_project(project)), {.backend = request, .observe_outputs = false});
  PlanPrinter(simulation).print();
}

}  // namespace ganglion::runner
