// Register allocation for whole blocks. A block can stay in registers if every command gives each of its values to the
// same thread, and the largest get them first. No choice here changes a result.
#include <algorithm>
#include <set>

#include "engine/compiler/resident/passes.hpp"

namespace ganglion::resident {
namespace {

// A thread has 168 registers beside a producer warp, and else 255. The rest are for the work itself.
constexpr int most_slots_beside_producers = 128;
constexpr int most_slots_alone = 200;
constexpr int most_values_of_a_thread = 64;  // in one array

struct Survey {
  bool is_by_slot = true;
  bool is_strided = false;
  bool is_in_fragments = false;  // whose slots no other job has
  bool is_seldom_used = true;    // only in branches that most steps pass by
  std::vector<const Job*> jobs;
  int first = -1;  // of the workers' jobs that use it, where a loop or a branch counts as one
  int last = -1;
};

class Placer {
 public:
  Placer(Plan& plan, const BlockSet& carried, const BlockSet& wanted)
      : residence_(*plan.residence), placements_(residence_.placements), carried_(carried) {
    const StepParts parts = parts_of(plan);
    std::map<BlockId, std::set<const std::span<const Phase>*>> users;
    for (const std::span<const Phase>* part : {&parts.early, &parts.main, &parts.late}) {
      for (const Phase& phase : *part) {
        for (const Job& outer : phase) {
          const Branch* branch = outer.commands.front().branch();
          is_seldom_run_ = branch != nullptr && branch->period > 1;
          survey(outer, part != &parts.main);
          for_each_job(outer.inner, [&](const Job& job) { survey(job, part != &parts.main); });
          ++jobs_;
        }
        for_each_operand(phase, [&](const Operand& operand) { users[operand.block].insert(part); });
      }
    }
    std::erase_if(placements_, [&](const auto& entry) { return !is_used_.contains(entry.first); });
    for (auto& [block, placement] : placements_) {
      placement.is_persistent = (carried.contains(block) || wanted.contains(block)) &&
                                residence_.origins[block].block >= 0 && !residence_.moves(block);
      placement.is_double_buffered = placement.is_written && users[block].size() > 1;
    }
  }

  void place_in_one_thread() {
    for (auto& [block, placement] : placements_) {
      if (residence_.blocks[block].size() <= most_values_of_a_thread) placement.storage = Storage::local;
    }
  }

  void place_in_registers() {
    std::vector<BlockId> candidates;
    for (const auto& [block, placement] : placements_) {
      if (surveys_.at(block).is_by_slot && placement.storage == Storage::global && !residence_.moves(block))
        candidates.push_back(block);
    }
    std::ranges::stable_sort(candidates, std::greater{},
                             [&](BlockId block) { return residence_.blocks[block].size(); });
    const int most_slots = residence_.has_producer_warp() ? most_slots_beside_producers : most_slots_alone;
    std::vector<int> taken(jobs_);
    for (const BlockId block : candidates) {
      Placement& placement = placements_.at(block);
      const Survey& survey = surveys_.at(block);
      const bool lasts = carried_.contains(block) || placement.is_persistent;
      const std::span<int> live =
          lasts ? std::span(taken) : std::span(taken).subspan(survey.first, survey.last - survey.first + 1);
      const int slots = placement.layout.slots();
      if (survey.jobs.size() == 1 && !carried_.contains(block)) {
        placement.storage = Storage::temporary;
      } else if (survey.is_in_fragments || (lasts && survey.is_seldom_used)) {
        continue;
      } else if (std::ranges::max(live) + slots <= most_slots) {
        placement.storage = Storage::registers;
        for (int& count : live) count += slots;
      } else if (placement.layout.shards > 1 || survey.is_strided) {
        placement.storage = Storage::shared_slots;
      }
    }
    residence_.slots = taken.empty() ? 0 : std::ranges::max(taken);
  }

 private:
  void survey(const Job& job, bool is_of_producers) {
    const Command& first = job.commands.front();
    if (const Repeat* repeat = first.repeat()) {
      for (const auto& [block, shift] : repeat->shifts) surveys_[block].is_by_slot = false;
    }
    if (const Branch* branch = first.branch()) {
      placements_.try_emplace(branch->signal);
      is_used_.insert(branch->signal);
      surveys_[branch->signal].is_by_slot = false;
    }
    if (first.body() != nullptr) return;
    for (const Command& command : job.commands) {
      const ThreadLayout layout = thread_layout_of(command, residence_.threads);
      for (const Operand& operand : command.operands) {
        Placement& placement = placements_[operand.block];
        Survey& survey = surveys_[operand.block];
        if (is_used_.insert(operand.block).second) {
          placement.layout = layout;
          placement.values = operand.layout;
          survey.first = jobs_;
        }
        placement.is_written = placement.is_written || operand.writes();
        const bool feeds_epilogue = command.is_product() && job.commands.size() > 1 && operand.writes();
        survey.is_in_fragments = survey.is_in_fragments || first.is_product();
        survey.is_by_slot = survey.is_by_slot && !is_of_producers && (feeds_epilogue || is_by_slot(command, operand)) &&
                            operand.covers_block && placement.layout == layout;
        survey.is_strided = operand.is_strided;
        survey.is_seldom_used = survey.is_seldom_used && is_seldom_run_;
        survey.last = jobs_;
        if (survey.jobs.empty() || survey.jobs.back() != &job) survey.jobs.push_back(&job);
      }
    }
  }

  Residence& residence_;
  std::map<BlockId, Placement>& placements_;
  const BlockSet& carried_;
  std::map<BlockId, Survey> surveys_;
  BlockSet is_used_;
  int jobs_ = 0;
  bool is_seldom_run_ = false;
};

}  // namespace

bool place_blocks(Plan& plan, const BlockSet& carried, const BlockSet& wanted, int shared_bytes) {
  Placer placer(plan, carried, wanted);
  if (plan.residence->threads == 1) {
    placer.place_in_one_thread();
    return true;
  }
  placer.place_in_registers();
  return allocate_shared_memory(plan, shared_bytes);
}

}  // namespace ganglion::resident
