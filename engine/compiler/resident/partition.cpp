// Chooses for each component whether the thread blocks share out its rows, its columns or nothing. It starts from the
// large ones by rows, and keeps changing one choice for as long as that makes the rewritten step cheaper.
#include <algorithm>

#include "engine/compiler/resident/components.hpp"
#include "engine/compiler/resident/rewriting.hpp"

namespace ganglion::resident {
namespace {

constexpr std::int64_t least_sharded_values = 128;
constexpr std::int64_t large_values = 4096;
constexpr std::int64_t least_values_to_try = 512;

// In cycles. It counts only what the state depends on, so what is observed has no say.
double rough_cost(const Program& program, const Residence& residence, const BlockSet* state) {
  constexpr int comfortable_slots = 48;  // more crowd the registers
  const double of_sending = residence.spans_grid ? 1200 : 250;
  const double of_a_received_slot = residence.spans_grid ? 60 : 10;
  const std::vector<bool> is_needed =
      state != nullptr ? find_needed(program, *state) : std::vector(program.size(), true);
  double cost = 0;
  for (std::size_t index = 0; index < program.size(); ++index) {
    const Command& command = program[index];
    if (!is_needed[index]) continue;
    if (command.body() != nullptr) {
      cost +=
          (command.repeat() != nullptr ? command.repeat()->count : 1) * rough_cost(*command.body(), residence, nullptr);
      continue;
    }
    const ThreadLayout layout = thread_layout_of(command, residence.threads);
    const int slots = layout.slots();
    cost += (slots + std::max(0, slots - comfortable_slots)) * 8.0;
    if (command.reduce() != nullptr)
      cost += 100 + (reduces_over_lanes(command) ? layout.passes() : layout.terms()) * 10.0;
    for (const Operand& operand : command.operands) {
      if (residence.is_mailbox(operand.block)) cost += operand.writes() ? of_sending : slots * of_a_received_slot;
    }
  }
  return cost;
}

class Partitioner {
 public:
  explicit Partitioner(Draft& draft)
      : draft_(draft),
        components_(draft),
        state_(state_blocks(draft)),
        program_(std::move(draft.program)),
        own_blocks_(draft.residence.blocks.size()) {}

  bool run() {
    if (draft_.residence.thread_blocks == 1) {
      rewrite();
      return true;
    }
    for (Component& component : components_.all())
      component.split = component.size() >= large_values ? Split::rows : Split::none;
    for_each_plain_command(program_, [&](const Command& command) {
      const Component* targets = spike_command_of(command) == SpikeCommand::take ? components_.of(command) : nullptr;
      // The targets of synapses are shared out however few they are, and along their longer axis.
      if (targets != nullptr)
        components_.all()[targets - components_.all().data()].split =
            targets->columns > targets->rows ? Split::columns : Split::rows;
    });
    Score best = rewrite();
    constexpr int most_rounds = 4;
    for (int round = 0; round < most_rounds && improve(best); ++round) {
    }
    const auto is_split = [](const Component& component) { return component.split != Split::none; };
    return rewrite().violations == 0 && std::ranges::any_of(components_.all(), is_split);
  }

 private:
  struct Score {
    int violations;
    double cost;

    bool beats(const Score& other) const {
      return violations != other.violations ? violations < other.violations : cost < other.cost;
    }
  };

  Score rewrite() {
    Residence& residence = draft_.residence;
    residence.blocks.resize(own_blocks_);
    residence.origins.resize(own_blocks_);
    residence.placements.clear();
    const int violations = shard_program(program_, components_, draft_);
    return {violations, rough_cost(draft_.program, residence, &state_)};
  }

  bool improve(Score& best) {
    bool has_improved = false;
    for (Component& component : components_.all()) {
      for (const Split split : {Split::none, Split::rows, Split::columns}) {
        if (component.size() < least_sharded_values || split == component.split ||
            (split == Split::columns && component.columns == 1))
          continue;
        const Split before = std::exchange(component.split, split);
        if (const Score score = rewrite(); score.beats(best)) {
          best = score;
          has_improved = true;
        } else {
          component.split = before;
        }
      }
    }
    return has_improved;
  }

  Draft& draft_;
  Components components_;
  BlockSet state_;
  Program program_;
  std::size_t own_blocks_;
};

}  // namespace

int longest_shardable_axis(const Draft& draft) {
  Components components(draft);
  const auto largest = std::ranges::max_element(components.all(), {}, &Component::size);
  return largest != components.all().end() && largest->size() >= least_values_to_try ? largest->rows : 0;
}

bool partition(Draft& draft) { return Partitioner(draft).run(); }

}  // namespace ganglion::resident
