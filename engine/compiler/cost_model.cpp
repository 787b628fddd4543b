#include "engine/compiler/cost_model.hpp"

#include <algorithm>

namespace ganglion {
namespace {

using namespace resident;

double real(std::int64_t count) { return static_cast<double>(count); }
double turns_of(const Command& command) { return command.repeat() != nullptr ? command.repeat()->count : 1; }

// Its elements, or half of the values in its rows if that is more, as for a cell with its gates.
std::int64_t values_touched(const Command& command) {
  std::int64_t width = 0;
  for (const Operand& operand : command.operands)
    width += command.is_by_element() ? command.columns : std::max(operand.width, command.columns);
  return std::max(command.work(), command.rows * width / 2);
}

double in_phases(const std::vector<Phase>& phases) {
  constexpr double of_a_phase = 1.75;
  constexpr double of_a_command_in_a_row = 0.08;
  constexpr double of_a_branch = 7;
  constexpr double of_a_time_step = 0.8;
  constexpr double work_per_microsecond = 4e6;
  double total = 0;
  for (const Phase& phase : phases) {
    std::size_t longest_row_job = 0;
    for (const Job& job : phase) {
      const Command& first = job.commands.front();
      if (job.kind == JobKind::nested)
        total += turns_of(first) * in_phases(job.inner) + (first.branch() != nullptr ? of_a_branch : 0);
      if (job.kind == JobKind::recurrence) total += turns_of(first) * of_a_time_step;
      if (job.kind == JobKind::rows) longest_row_job = std::max(longest_row_job, job.commands.size());
      total += real(work_of(job.commands)) / work_per_microsecond;
    }
    total += of_a_phase + of_a_command_in_a_row * static_cast<double>(longest_row_job);
  }
  return total;
}

double cycles_of(const Command& command, const Plan& plan, bool is_sharded) {
  const Residence& residence = *plan.residence;
  const ThreadLayout layout = thread_layout_of(command, residence.threads);
  const double slots = layout.slots(is_sharded ? residence.cluster_blocks : 1);
  double per_slot = 4;
  for (const Operand& operand : command.operands) {
    const Placement& placement = residence.placements.at(operand.block);
    per_slot += placement.storage == Storage::shared ? 5 : placement.storage == Storage::global ? 25 : 0;
  }
  if (residence.threads == 1) return 10 + slots * per_slot;
  switch (method_of(command, residence.threads)) {
    case Method::elements: return 30 + slots * per_slot;
    case Method::rows: return 170.0 * layout.passes() + slots * per_slot;
    case Method::fragments:
      return 200 + real(command.work()) * per_slot / (plan.precision == Precision::fp32 ? 500 : 2500);
    default: return (is_sharded ? 500 : 150) + slots * per_slot / 2;
  }
}

double cycles_of(std::span<const Phase> phases, const Plan& plan) {
  constexpr double of_a_barrier = 40;
  double total = 0;
  for (const Phase& phase : phases) {
    total += of_a_barrier;
    for (const Job& job : phase) {
      if (job.commands.front().body() != nullptr) {
        total += turns_of(job.commands.front()) * cycles_of(job.inner, plan);
      } else if (!job.only_in_last_step) {
        for (const Command& command : job.commands) total += cycles_of(command, plan, plan.residence->is_sharded(job));
      }
    }
  }
  return total;
}

}  // namespace

double estimate_on_cpu(const Program& program) {
  constexpr double of_a_command = 0.015;
  constexpr double of_an_element = 1.5e-4;
  constexpr double of_a_multiply_add = 2.5e-5;
  double total = 0;
  for (const Command& command : program) {
    const auto multiplying = [&] {
      return of_a_command + real(command.work()) * (command.rows == 1 ? of_an_element : of_a_multiply_add);
    };
    total += command.visit([&](const Launch&) { return of_a_command + real(values_touched(command)) * of_an_element; },
                           [&](const Gemm&) { return multiplying(); }, [&](const Convolve&) { return multiplying(); },
                           [&](const Host&) { return of_a_command; }, [&](const AllReduce&) { return of_a_command; },
                           [](const Repeat& repeat) { return repeat.count * estimate_on_cpu(repeat.body); },
                           [](const Branch& branch) { return estimate_on_cpu(branch.body); });
  }
  return total;
}

double estimate_on_gpu(const Plan& plan) {
  constexpr double cycles_per_microsecond = 1750;
  if (plan.residence) return cycles_of(parts_of(plan).main, plan) / cycles_per_microsecond;
  return in_phases({plan.phases.begin() + (plan.overlap ? 1 : 0), plan.phases.end()});
}

}  // namespace ganglion
