#include "engine/compiler/cost_model.hpp"

#include <algorithm>
#include "engine/ir/patterns.hpp"

namespace ganglion {
namespace {

using namespace resident;

double real(std::int64_t count) { return static_cast<double>(count); }

// Of its body, in an average step.
double turns_of(const Command& nested) {
  return nested.repeat() != nullptr ? nested.repeat()->count : 1.0 / nested.branch()->period;
}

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
  constexpr double of_a_delivery = 2;
  constexpr double events_per_microsecond = 4e4;
  constexpr double work_per_microsecond = 4e6;
  double total = 0;
  for (const Phase& phase : phases) {
    std::size_t longest_row_job = 0;
    for (const Job& job : phase) {
      const Command& first = job.commands.front();
      if (job.kind == JobKind::nested)
        total += turns_of(first) * in_phases(job.inner) + (first.branch() != nullptr ? of_a_branch : 0);
      if (job.kind == JobKind::recurrence)
        total += turns_of(first) * (job.turn ? estimate_on_gpu(*job.turn) : (job.groups ? 2 : 1) * of_a_time_step);
      if (delivers_spikes(first)) total += of_a_delivery + real(first.work()) / events_per_microsecond;
      if (job.kind == JobKind::rows) longest_row_job = std::max(longest_row_job, job.commands.size());
      total += real(work_of(job.commands)) / work_per_microsecond;
    }
    total += of_a_phase + of_a_command_in_a_row * static_cast<double>(longest_row_job);
  }
  return total;
}

double cycles_of_a_slot(const Operand& operand, const Residence& residence) {
  switch (residence.placements.at(operand.block).storage) {
    case Storage::shared:
    case Storage::shared_slots: return 5;
    case Storage::mailbox: return residence.spans_grid ? 25 : 5;
    case Storage::global: return residence.moves(operand.block) && !operand.reads() ? 5 : 25;
    case Storage::private_global: return 25;
    case Storage::spike_route: return 10;
    default: return 0;
  }
}

// A kernel that keeps several arrays up to date, as an optimiser does, has much more arithmetic than most.
double cycles_of_updates(const Command& command) {
  return 30 * real(std::max<std::int64_t>(0, std::ranges::count_if(command.operands, &Operand::writes) - 1));
}

// A shard so small that each of a multiprocessor's four schedulers has one warp at most goes faster.
double load_of(const ThreadLayout& layout) {
  return layout.shards > 1 && layout.share() * layout.lanes <= 4 * kernels::warp_lanes ? 0.5 : 1;
}

// The letters travel, and each spike then takes two loads, one after the other. Routes wait for those together.
double cycles_of_a_delivery(const SpikeRoute& route, const Residence& residence) {
  constexpr std::size_t cached_bytes = 20U << 20U;
  constexpr double loads_in_flight = 8 * workers;
  const double of_a_load = 2 * residence.blocks[route.targets].bytes() > cached_bytes ? 900 : 450;
  const double of_travel = residence.spans_grid          ? 1800 + residence.thread_blocks
                           : residence.thread_blocks > 1 ? 500
                                                         : 200;
  const double events = route.events / residence.thread_blocks;
  return (of_travel + 2 * of_a_load) / route.window / real(std::ssize(residence.routes)) +
         events * (of_a_load / loads_in_flight + (route.ring_offset ? 0.6 : 1.5)) + (route.ring_offset ? 0 : 450);
}

double cycles_of(const Command& command, const Plan& plan, bool starts_job) {
  const Residence& residence = *plan.residence;
  if (spike_command_of(command) == SpikeCommand::deliver)
    return cycles_of_a_delivery(residence.routes[residence.route_number(command)], residence);
  const ThreadLayout layout = thread_layout_of(command, residence.threads);
  const double slots = layout.slots();
  double per_slot = as_attention(command) ? 20 * real(command.work() / command.rows / command.columns) : 4;
  for (const Operand& operand : command.operands) per_slot += cycles_of_a_slot(operand, residence);
  if (residence.threads == 1) return 10 + slots * per_slot;
  switch (method_of(command, residence.threads)) {
    case Method::elements:
      return (starts_job || per_slot > 4 ? 30 : 2) + slots * (per_slot + cycles_of_updates(command)) * load_of(layout);
    case Method::rows: return 170.0 * layout.passes() + slots * per_slot;
    case Method::reduction:
      return 150 + slots * (3 + cycles_of_a_slot(command.operands.front(), residence) / 2) +
             8.0 * (layout.passes() + layout.terms());
    case Method::fragments:
      return 200 + real(command.work()) * per_slot * workers / residence.threads /
                       (plan.precision == Precision::fp32 ? 500 : 2500);
    default: return 150 + slots * per_slot / 2;
  }
}

// The values of a phase's mailboxes travel together, but each job that takes some asks for them by itself.
double cycles_of_exchanges(const Phase& phase, const Residence& residence) {
  const double of_travel =
      residence.spans_grid ? 1000 + 1.0 * residence.thread_blocks : 150 + 45.0 * residence.thread_blocks;
  const double of_asking = residence.spans_grid ? 500 : 40;
  double travel = 0;
  double asking = 0;
  for (const Job& job : phase) {
    if (job.only_in_last_step || !job.inner.empty()) continue;
    if (sends(job, residence)) travel = of_travel;
    const auto receives = [&](const Command& command) {
      return std::ranges::any_of(command.operands, [&](const Operand& operand) {
        return operand.reads() && residence.is_mailbox(operand.block);
      });
    };
    if (std::ranges::any_of(job.commands, receives)) asking += of_asking;
  }
  return travel + asking;
}

double cycles_of(std::span<const Phase> phases, const Plan& plan) {
  constexpr double of_a_barrier = 40;
  double total = 0;
  for (const Phase& phase : phases) {
    total += of_a_barrier + cycles_of_exchanges(phase, *plan.residence);
    for (const Job& job : phase) {
      if (job.commands.front().body() != nullptr) {
        total += turns_of(job.commands.front()) * cycles_of(job.inner, plan);
      } else if (!job.only_in_last_step) {
        for (const Command& command : job.commands) total += cycles_of(command, plan, &command == job.commands.data());
      }
    }
  }
  return total;
}

}  // namespace

double estimate_on_cpu(const Program& program) {
  constexpr double of_a_command = 0.015;
  constexpr double of_an_element = 1.5e-4;
  constexpr double of_an_event = 1.2e-3;
  constexpr double of_a_multiply_add = 2.5e-5;
  double total = 0;
  for (const Command& command : program) {
    const auto multiplying = [&] {
      return of_a_command + real(command.work()) * (command.rows == 1 ? of_an_element : of_a_multiply_add);
    };
    const auto launching = [&] {
      if (delivers_spikes(command)) return real(command.work()) * of_an_event;
      if (as_attention(command)) return 2 * real(command.work()) * of_a_multiply_add;
      return has_long_elements(command) ? real(command.work()) : real(values_touched(command)) * of_an_element;
    };
    total += command.visit([&](const Launch&) { return of_a_command + launching(); },
                           [&](const Gemm&) { return multiplying(); }, [&](const Convolve&) { return multiplying(); },
                           [&](const Reduce&) { return multiplying(); }, [&](const BandSum&) { return launching(); },
                           [&](const Host&) { return of_a_command; }, [&](const AllReduce&) { return of_a_command; },
                           [](const Repeat& repeat) { return repeat.count * estimate_on_cpu(repeat.body); },
                           [](const Branch& branch) { return estimate_on_cpu(branch.body) / branch.period; });
  }
  return total;
}

double estimate_on_gpu(const Plan& plan) {
  constexpr double cycles_per_microsecond = 1750;
  if (plan.residence) return plan.residence->crowding * cycles_of(parts_of(plan).main, plan) / cycles_per_microsecond;
  return in_phases({plan.phases.begin() + (plan.overlap ? 1 : 0), plan.phases.end()});
}

}  // namespace ganglion
