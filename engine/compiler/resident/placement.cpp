// Register allocation for whole blocks. A block can stay in registers if every command gives each of its values to the
// same thread, and the largest get them first. If they are too many for one thread block, a cluster shards them by rows
// and repeats the rest of the step in each of its thread blocks. No choice here changes a result.
#include <algorithm>
#include <set>

#include "engine/compiler/resident/passes.hpp"

namespace ganglion::resident {
namespace {

constexpr int most_slots = 160;              // of a thread's 168 registers; what spills still stays in its cache
constexpr int most_slots_of_one_block = 48;  // with more, a cluster wins back what its messages cost
constexpr int least_sharded_values = 4096;
constexpr int most_values_of_a_thread = 64;  // in one array

struct Survey {
  bool is_by_slot = true;
  std::vector<const Job*> jobs;
};

class Placer {
 public:
  Placer(Plan& plan, const std::vector<Block>& blocks, const BlockSet& carried, const BlockSet& wanted)
      : plan_(plan),
        residence_(*plan.residence),
        placements_(residence_.placements),
        blocks_(blocks),
        carried_(carried) {
    const StepParts parts = parts_of(plan);
    std::map<BlockId, std::set<const std::span<const Phase>*>> users;
    for (const std::span<const Phase>* part : {&parts.early, &parts.main, &parts.late}) {
      for_each_job(*part, [&](const Job& job) {
        survey(job, part != &parts.main);
        for (const Command& command : job.commands) {
          for (const Operand& operand : command.operands) users[operand.block].insert(part);
        }
      });
    }
    for (auto& [block, placement] : placements_) {
      placement.is_persistent = carried.contains(block) || wanted.contains(block);
      placement.is_double_buffered = placement.is_written && users[block].size() > 1;
    }
  }

  void place_in_one_thread() {
    for (auto& [block, placement] : placements_) {
      if (blocks_[block].size() <= most_values_of_a_thread) placement.storage = Storage::local;
    }
  }

  // False if the cluster would not pay, or cannot hold the step.
  bool place_in_cluster(int cluster_blocks, int shared_bytes) {
    const std::map<BlockId, Placement> before = placements_;
    int unshared_slots = 0;
    for (const BlockId block : find_shardable()) {
      placements_[block].is_sharded = true;
      if (!is_temporary(block)) unshared_slots += placements_[block].layout.slots();
      // Each product with it needs two rows of results and their transaction barriers.
      for (const Job* job : surveys_.at(block).jobs)
        shared_bytes -=
            job->commands.front().is_product() ? 8 * (placements_[block].layout.rows + cluster_blocks) + 32 : 0;
    }
    if (unshared_slots > most_slots_of_one_block) {
      place_in_blocks(cluster_blocks, shared_bytes);
      if (suits_a_cluster()) return true;
    }
    placements_ = before;
    return false;
  }

  void place_in_blocks(int cluster_blocks, int shared_bytes) {
    residence_.cluster_blocks = cluster_blocks;
    residence_.slots = 0;
    std::vector<BlockId> candidates;
    for (const auto& [block, survey] : surveys_) {
      if (survey.is_by_slot) candidates.push_back(block);
    }
    std::ranges::stable_sort(candidates, std::greater{}, [&](BlockId block) { return blocks_[block].size(); });
    for (const BlockId block : candidates) {
      Placement& placement = placements_[block];
      const int slots = placement.layout.slots(placement.is_sharded ? cluster_blocks : 1);
      if (is_temporary(block)) {
        placement.storage = Storage::temporary;
      } else if (residence_.slots + slots <= most_slots) {
        placement.storage = Storage::registers;
        residence_.slots += slots;
      }
    }
    allocate_shared_memory(plan_, blocks_, shared_bytes);
  }

 private:
  void survey(const Job& job, bool is_of_producers) {
    const Command& first = job.commands.front();
    if (const Repeat* repeat = first.repeat()) {
      for (const auto& [block, shift] : repeat->shifts) surveys_[block].is_by_slot = false;
    }
    if (const Branch* branch = first.branch()) {
      placements_.try_emplace(branch->signal);
      surveys_[branch->signal].is_by_slot = false;
    }
    if (first.body() != nullptr) return;
    for (const Command& command : job.commands) {
      const ThreadLayout layout = thread_layout_of(command, residence_.threads);
      for (const Operand& operand : command.operands) {
        Placement& placement = placements_.try_emplace(operand.block, Placement{.layout = layout}).first->second;
        placement.is_written = placement.is_written || operand.writes();
        Survey& survey = surveys_[operand.block];
        survey.is_by_slot = survey.is_by_slot && !is_of_producers && is_by_slot(command, operand, residence_.threads) &&
                            operand.covers_block && placement.layout == layout;
        if (survey.jobs.empty() || survey.jobs.back() != &job) survey.jobs.push_back(&job);
      }
    }
  }

  bool is_temporary(BlockId block) const { return surveys_.at(block).jobs.size() == 1 && !carried_.contains(block); }

  // A thread block knows only its rows of a shard, so all that it computes from them must be shards too.
  std::vector<BlockId> find_shardable() const {
    std::vector<BlockId> shards;
    for (const auto& [block, survey] : surveys_) {
      if (survey.is_by_slot && blocks_[block].size() >= least_sharded_values && placements_.at(block).layout.rows >= 16)
        shards.push_back(block);
    }
    const auto stays_among = [&](const Job* job, const std::vector<BlockId>& others) {
      return std::ranges::all_of(job->commands, [&](const Command& command) {
        return command.is_product() || std::ranges::all_of(command.operands, [&](const Operand& operand) {
                 return (!operand.writes() && operand.reach != Reach::own) || is_recording(command, operand) ||
                        std::ranges::binary_search(others, operand.block);
               });
      });
    };
    for (std::vector<BlockId> before; before != shards;) {
      before = shards;
      std::erase_if(shards, [&](BlockId block) {
        return !std::ranges::all_of(surveys_.at(block).jobs, [&](const Job* job) { return stays_among(job, before); });
      });
    }
    return shards;
  }

  // Each thread block repeats all that is not sharded, so each needs its own copy of what that changes.
  bool suits_a_cluster() const {
    return std::ranges::all_of(placements_, [&](const auto& entry) {
      const auto& [block, placement] = entry;
      if (placement.is_sharded)
        return placement.storage == Storage::registers || placement.storage == Storage::temporary;
      return placement.storage != Storage::global || !placement.is_written || is_only_recorded(block);
    });
  }

  bool is_only_recorded(BlockId block) const {
    return std::ranges::all_of(surveys_.at(block).jobs, [&](const Job* job) {
      return std::ranges::all_of(job->commands, [&](const Command& command) {
        return std::ranges::all_of(command.operands, [&](const Operand& operand) {
          return operand.block != block || is_recording(command, operand);
        });
      });
    });
  }

  Plan& plan_;
  Residence& residence_;
  std::map<BlockId, Placement>& placements_;
  const std::vector<Block>& blocks_;
  const BlockSet& carried_;
  std::map<BlockId, Survey> surveys_;
};

}  // namespace

void place_blocks(Plan& plan, const std::vector<Block>& blocks, const BlockSet& carried, const BlockSet& wanted,
                  Chip chip) {
  Placer placer(plan, blocks, carried, wanted);
  if (plan.residence->threads == 1) {
    placer.place_in_one_thread();
  } else if (chip.largest_cluster == 1 || !placer.place_in_cluster(chip.largest_cluster, chip.shared_bytes)) {
    placer.place_in_blocks(1, chip.shared_bytes);
  }
}

}  // namespace ganglion::resident
