// Each command runs at the first level that its dependencies allow, which gives the fewest barriers. Then an element
// command moves down to the one that takes its results, so that they need no room in between.
#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "engine/compiler/resident/steps.hpp"

namespace ganglion::resident {
namespace {

class Scheduler {
 public:
  Scheduler(Program program, int threads, const BlockSet* needed)
      : program_(std::move(program)),
        threads_(threads),
        is_needed_(needed != nullptr ? find_needed(program_, *needed) : std::vector(program_.size(), true)),
        later_(program_.size()),
        level_(program_.size()),
        anchor_(program_.size()) {
    std::iota(anchor_.begin(), anchor_.end(), 0);
  }

  std::vector<Level> run() {
    const int count = static_cast<int>(program_.size());
    for (int second = 0; second < count; ++second) {
      for (int first = 0; first < second; ++first) {
        const Wait wait = wait_between(program_[first], program_[second], threads_);
        if (wait == Wait::nothing) continue;
        later_[first].push_back({second, wait});
        level_[second] = std::max(level_[second], level_[first] + (wait == Wait::block ? 1 : 0));
      }
    }
    for (int index = count - 1; index >= 0; --index) sink(index);
    return collect();
  }

 private:
  struct Dependent {
    int command;
    Wait wait;
  };

  void sink(int index) {
    const Command& command = program_[index];
    if (!command.is_by_element() || later_[index].empty()) return;
    const int next = std::ranges::min(later_[index], {}, [&](const Dependent& each) {
                       return std::tuple(level_[each.command], anchor_[each.command]);
                     }).command;
    if (!program_[next].is_by_element() || is_needed_[next] != is_needed_[index] ||
        spread_of(program_[next], threads_) != spread_of(command, threads_))
      return;
    const auto allows_it = [&](const Dependent& each) {
      if (anchor_[each.command] == anchor_[next])
        return wait_between(command, program_[each.command], workers) == Wait::order;
      return each.wait != Wait::block || level_[each.command] > level_[next];
    };
    if (!std::ranges::all_of(later_[index], allows_it)) return;
    level_[index] = level_[next];
    anchor_[index] = anchor_[next];
  }

  std::vector<Level> collect() {
    std::map<std::pair<int, int>, Bundle> bundles;
    for (std::size_t index = 0; index < program_.size(); ++index) {
      for (const auto& [other, wait] : later_[index]) {
        if (wait == Wait::warp && level_[other] == level_[index])
          bundles[{level_[other], anchor_[other]}].waits_for_warp = true;
      }
      Bundle& bundle = bundles[{level_[index], anchor_[index]}];
      bundle.only_in_last_step = !is_needed_[index];
      if (Program* body = program_[index].body()) bundle.inner = schedule(std::exchange(*body, {}), threads_, nullptr);
      bundle.commands.push_back(std::move(program_[index]));
    }
    std::vector<Level> levels;
    int last = -1;
    for (auto& [place, bundle] : bundles) {
      if (std::exchange(last, place.first) != place.first) levels.emplace_back();
      levels.back().push_back(std::move(bundle));
    }
    return levels;
  }

  Program program_;
  int threads_;
  std::vector<bool> is_needed_;
  std::vector<std::vector<Dependent>> later_;
  std::vector<int> level_;
  std::vector<int> anchor_;  // the last command of its bundle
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

std::vector<Level> schedule(Program program, int threads, const BlockSet* needed) {
  return Scheduler(std::move(program), threads, needed).run();
}

}  // namespace ganglion::resident
