// Arranges a resident step in phases, with a barrier between each two. Every command starts at the first level that its
// hazards allow. Then an element command sinks to the one that takes its results and joins its job, so that those
// results stay in registers.
#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/resident/passes.hpp"

namespace ganglion::resident {
namespace {

Accesses accesses_of_job(const Job& job, int threads) {
  Accesses all;
  for (const Command& command : job.commands) {
    for (const Operand& operand : command.operands)
      all.push_back(team_access(job.kind == JobKind::product ? job.commands.front() : command, operand, threads));
  }
  return all;
}

// A thread that has one element in each of several jobs would wait for memory and for every result in each of them. As
// one job, they wait together.
void add_job(Phase& phase, Job job, bool may_join) {
  const auto is_small = [](const Job& each) {
    return each.kind == JobKind::elements && each.threads == workers &&
           thread_layout_of(each.commands.front(), workers).slots() == 1 &&
           std::ranges::all_of(each.commands,
                               [](const Command& command) { return spike_command_of(command) == SpikeCommand::none; });
  };
  if (may_join && is_small(job)) {
    const Accesses own = accesses_of_job(job, workers);
    for (std::size_t index = phase.size(); index-- > 0;) {
      Job& earlier = phase[index];
      if (barrier_between(accesses_of_job(earlier, workers), own) != SyncScope::none) break;
      if (!is_small(earlier) || earlier.only_in_last_step != job.only_in_last_step ||
          thread_layout_of(earlier.commands.front(), workers) != thread_layout_of(job.commands.front(), workers))
        continue;
      std::ranges::move(job.commands, std::back_inserter(earlier.commands));
      return;
    }
  }
  phase.push_back(std::move(job));
}

HazardGraph hazards_of(const Program& program, const std::vector<Program>& epilogues, int threads) {
  std::vector<Accesses> accesses;
  for (std::size_t index = 0; index < program.size(); ++index) {
    Accesses& own = accesses.emplace_back(team_accesses(program[index], threads));
    for (const Command& command : epilogues[index]) {
      for (const Operand& operand : command.operands) own.push_back(team_access(program[index], operand, threads));
    }
  }
  return find_hazards(accesses);
}

class Scheduler {
 public:
  Scheduler(Program program, int threads, const BlockSet* needed, const BlockSet* carried)
      : program_(std::move(program)),
        threads_(threads),
        is_needed_(needed != nullptr ? find_needed(program_, *needed) : std::vector(program_.size(), true)),
        carried_(carried),
        epilogues_(carried != nullptr ? take_epilogues(program_, is_needed_, threads, *carried)
                                      : std::vector<Program>(program_.size())),
        graph_(hazards_of(program_, epilogues_, threads)),
        anchor_(program_.size()) {
    std::iota(anchor_.begin(), anchor_.end(), 0);
  }

  std::vector<Phase> run() {
    for (int index = static_cast<int>(program_.size()) - 1; index >= 0; --index) sink(index);
    return collect();
  }

 private:
  void sink(int index) {
    const Command& command = program_[index];
    const std::vector<Hazard>& hazards = graph_.hazards[index];
    std::vector<int>& levels = graph_.levels;
    if (!command.is_by_element() || hazards.empty()) return;
    const int next = std::ranges::min(hazards, {}, [&](const Hazard& each) {
                       return std::tuple(levels[each.later], anchor_[each.later]);
                     }).later;
    if (!program_[next].is_by_element() || is_needed_[next] != is_needed_[index] ||
        thread_layout_of(program_[next], threads_) != thread_layout_of(command, threads_))
      return;
    const auto allows_it = [&](const Hazard& each) {
      if (anchor_[each.later] != anchor_[next])
        return each.barrier <= SyncScope::warp || levels[each.later] > levels[next];
      // A job goes slot by slot, so even a single thread may need only that slot's results.
      return barrier_between(team_accesses(command, workers), team_accesses(program_[each.later], workers)) ==
             SyncScope::thread;
    };
    if (!std::ranges::all_of(hazards, allows_it)) return;
    levels[index] = levels[next];
    anchor_[index] = anchor_[next];
  }

  std::vector<Phase> collect() {
    std::map<std::pair<int, int>, Job> jobs;
    for (std::size_t index = 0; index < program_.size(); ++index) {
      Command& command = program_[index];
      Job& job = jobs[{graph_.levels[index], anchor_[index]}];
      job.kind = command.is_product() ? JobKind::product : job_kind_of(command);
      job.threads = threads_;
      job.only_in_last_step = !is_needed_[index];
      if (Program* body = command.body()) job.inner = schedule(std::exchange(*body, {}), threads_, nullptr, carried_);
      job.commands.push_back(std::move(command));
      std::ranges::move(epilogues_[index], std::back_inserter(job.commands));
    }
    std::vector<Phase> phases;
    int last = -1;
    for (auto& [place, job] : jobs) {
      if (std::exchange(last, place.first) != place.first) phases.emplace_back();
      add_job(phases.back(), std::move(job), carried_ != nullptr);
    }
    return phases;
  }

  Program program_;
  int threads_;
  std::vector<bool> is_needed_;
  const BlockSet* carried_;
  std::vector<Program> epilogues_;
  HazardGraph graph_;
  std::vector<int> anchor_;  // the last command of its job
};

}  // namespace

std::vector<bool> find_needed(const Program& program, BlockSet live) {
  std::vector<bool> needed(program.size());
  for (std::size_t index = program.size(); index-- > 0;) {
    const std::vector<Operand>& operands = program[index].operands;
    const auto is_wanted = [&](const Operand& operand) { return operand.writes() && live.contains(operand.block); };
    // A branch may not be taken in the last step.
    needed[index] = program[index].body() != nullptr || std::ranges::any_of(operands, is_wanted);
    for (const Operand& operand : operands) {
      if (needed[index] && operand.reads()) live.insert(operand.block);
    }
  }
  return needed;
}

void send_early(std::vector<Phase>& phases, const Residence& residence) {
  const auto accesses = [](const Job& job) { return accesses_of_job(job, job.threads); };
  for (Phase& phase : phases) {
    for (auto job = phase.begin(); job != phase.end(); ++job) {
      send_early(job->inner, residence);
      if (!sends(*job, residence)) continue;
      auto place = job;
      while (place != phase.begin() && barrier_between(accesses(place[-1]), accesses(*job)) == SyncScope::none) --place;
      std::rotate(place, job, job + 1);
    }
  }
}

bool sends(const Job& job, const Residence& residence) {
  return std::ranges::any_of(job.commands, [&](const Command& command) {
    return command.body() == nullptr && std::ranges::any_of(command.operands, [&](const Operand& operand) {
             return operand.writes() && residence.is_mailbox(operand.block);
           });
  });
}

std::vector<Phase> schedule(Program program, int threads, const BlockSet* needed, const BlockSet* carried) {
  return Scheduler(std::move(program), threads, needed, carried).run();
}

}  // namespace ganglion::resident
