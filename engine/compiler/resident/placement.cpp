// Which blocks stay in registers, and which of those a cluster shares out. No choice here changes a result.
#include <algorithm>
#include <set>

#include "engine/compiler/resident/steps.hpp"

namespace ganglion::resident {
namespace {

constexpr int most_slots = 160;              // of a thread's 168 registers; what spills still stays in its cache
constexpr int most_slots_of_one_block = 48;  // with more, a cluster wins back what its messages cost
constexpr int least_sharded_values = 4096;
constexpr int most_values_of_a_thread = 64;  // in one array

struct Survey {
  bool is_by_slot = true;
  std::vector<const Bundle*> bundles;
};

class Placer {
 public:
  Placer(Residence& residence, const std::vector<Block>& blocks, const BlockSet& carried, const BlockSet& wanted)
      : residence_(residence), homes_(residence.homes), blocks_(blocks), carried_(carried) {
    std::map<BlockId, std::set<const std::vector<Level>*>> users;
    for (const std::vector<Level>* part : {&residence.ahead, &residence.levels, &residence.behind}) {
      for_each_bundle(*part, [&](const Bundle& bundle) {
        survey(bundle, part != &residence.levels);
        for (const Command& command : bundle.commands) {
          for (const Operand& operand : command.operands) users[operand.block].insert(part);
        }
      });
    }
    for (auto& [block, home] : homes_) {
      home.is_lasting = carried.contains(block) || wanted.contains(block);
      home.is_doubled = home.is_written && users[block].size() > 1;
    }
  }

  void place_in_one_thread() {
    for (auto& [block, home] : homes_) {
      if (blocks_[block].size() <= most_values_of_a_thread) home.place = Place::thread;
    }
  }

  // False if the cluster would not pay, or cannot hold the step.
  bool place_in_cluster(int ranks, int shared_bytes) {
    const std::map<BlockId, Home> before = homes_;
    int unshared_slots = 0;
    for (const BlockId block : find_shardable()) {
      homes_[block].is_sharded = true;
      if (!is_fleeting(block)) unshared_slots += homes_[block].spread.slots();
      // Each product with it needs two rows of results and their mailboxes.
      for (const Bundle* bundle : surveys_.at(block).bundles)
        shared_bytes -= bundle->first().is_product() ? 8 * (homes_[block].spread.rows + ranks) + 32 : 0;
    }
    if (unshared_slots > most_slots_of_one_block) {
      place_in_blocks(ranks, shared_bytes);
      if (suits_a_cluster()) return true;
    }
    homes_ = before;
    return false;
  }

  void place_in_blocks(int ranks, int shared_bytes) {
    residence_.ranks = ranks;
    residence_.slots = 0;
    std::vector<BlockId> candidates;
    for (const auto& [block, survey] : surveys_) {
      if (survey.is_by_slot) candidates.push_back(block);
    }
    std::ranges::stable_sort(candidates, std::greater{}, [&](BlockId block) { return blocks_[block].size(); });
    for (const BlockId block : candidates) {
      Home& home = homes_[block];
      const int slots = home.spread.slots(home.is_sharded ? ranks : 1);
      if (is_fleeting(block)) {
        home.place = Place::fleeting;
      } else if (residence_.slots + slots <= most_slots) {
        home.place = Place::slots;
        residence_.slots += slots;
      }
    }
    share_out_memory(residence_, blocks_, shared_bytes);
  }

 private:
  void survey(const Bundle& bundle, bool is_of_fetchers) {
    const Command& first = bundle.first();
    if (const Repeat* repeat = first.repeat()) {
      for (const auto& [block, shift] : repeat->shifts) surveys_[block].is_by_slot = false;
    }
    if (const Branch* branch = first.branch()) {
      homes_.try_emplace(branch->signal);
      surveys_[branch->signal].is_by_slot = false;
    }
    if (first.body() != nullptr) return;
    for (const Command& command : bundle.commands) {
      const Spread spread = spread_of(command, residence_.threads);
      for (const Operand& operand : command.operands) {
        Home& home = homes_.try_emplace(operand.block, Home{.spread = spread}).first->second;
        home.is_written = home.is_written || operand.writes();
        Survey& survey = surveys_[operand.block];
        survey.is_by_slot = survey.is_by_slot && !is_of_fetchers && is_by_slot(command, operand, residence_.threads) &&
                            operand.covers_block && home.spread == spread;
        if (survey.bundles.empty() || survey.bundles.back() != &bundle) survey.bundles.push_back(&bundle);
      }
    }
  }

  bool is_fleeting(BlockId block) const { return surveys_.at(block).bundles.size() == 1 && !carried_.contains(block); }

  // A thread block knows only its rows of a shard, so all that it computes from them must be shards too.
  std::vector<BlockId> find_shardable() const {
    std::vector<BlockId> shards;
    for (const auto& [block, survey] : surveys_) {
      if (survey.is_by_slot && blocks_[block].size() >= least_sharded_values && homes_.at(block).spread.rows >= 16)
        shards.push_back(block);
    }
    const auto stays_among = [&](const Bundle* bundle, const std::vector<BlockId>& others) {
      return std::ranges::all_of(bundle->commands, [&](const Command& command) {
        return command.is_product() || std::ranges::all_of(command.operands, [&](const Operand& operand) {
                 return (!operand.writes() && operand.reach != Reach::own) || is_recording(command, operand) ||
                        std::ranges::binary_search(others, operand.block);
               });
      });
    };
    for (std::vector<BlockId> before; before != shards;) {
      before = shards;
      std::erase_if(shards, [&](BlockId block) {
        return !std::ranges::all_of(surveys_.at(block).bundles,
                                    [&](const Bundle* bundle) { return stays_among(bundle, before); });
      });
    }
    return shards;
  }

  // Each thread block repeats all that is not sharded, so each needs its own copy of what that changes.
  bool suits_a_cluster() const {
    return std::ranges::all_of(homes_, [&](const auto& entry) {
      const auto& [block, home] = entry;
      if (home.is_sharded) return home.place == Place::slots || home.place == Place::fleeting;
      return home.place != Place::global || !home.is_written || is_only_recorded(block);
    });
  }

  bool is_only_recorded(BlockId block) const {
    return std::ranges::all_of(surveys_.at(block).bundles, [&](const Bundle* bundle) {
      return std::ranges::all_of(bundle->commands, [&](const Command& command) {
        return std::ranges::all_of(command.operands, [&](const Operand& operand) {
          return operand.block != block || is_recording(command, operand);
        });
      });
    });
  }

  Residence& residence_;
  std::map<BlockId, Home>& homes_;
  const std::vector<Block>& blocks_;
  const BlockSet& carried_;
  std::map<BlockId, Survey> surveys_;
};

}  // namespace

void place_blocks(Residence& residence, const std::vector<Block>& blocks, const BlockSet& carried,
                  const BlockSet& wanted, Chip chip) {
  Placer placer(residence, blocks, carried, wanted);
  if (residence.threads == 1) {
    placer.place_in_one_thread();
  } else if (chip.largest_cluster == 1 || !placer.place_in_cluster(chip.largest_cluster, chip.shared_bytes)) {
    placer.place_in_blocks(1, chip.shared_bytes);
  }
}

}  // namespace ganglion::resident
