#include "engine/runtime/episodes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/runtime/test_pass.hpp"
#include "kernels/core/control.hpp"

namespace ganglion {
namespace {

constexpr int least_episodes = 100;  // as is usual; the mean's error is then a tenth of the deviation

// Each copy plays the same number of episodes. The first episodes to end among all copies would be the shorter ones.
class EpisodeTally {
 public:
  EpisodeTally(const Model& model, NodeId world)
      : address_(model.graph.nodes[world].address),
        reward_(model.ref(model.block_at(address_ + ".reward"))),
        done_(model.ref(model.block_at(address_ + ".done"))),
        totals_(reward_.size()),
        left_(reward_.size(), ceil_div(least_episodes, reward_.size())),
        wanted_(left_.size() * left_.front()) {}

  std::vector<BlockRef> blocks() const { return {reward_, done_}; }
  bool is_complete() const { return returns_.size() == wanted_; }

  void add_step(Memory& memory) {
    const Array rewards = memory.read(reward_.id());
    const Array done = memory.read(done_.id());
    for (std::size_t copy = 0; copy < totals_.size(); ++copy) {
      totals_[copy] += rewards.values<float>()[copy];
      if (left_[copy] == 0 || !kernels::is_raised(done.values<float>()[copy])) continue;
      returns_.push_back(totals_[copy]);
      totals_[copy] = 0;
      --left_[copy];
    }
  }

  void report(std::vector<Score>& scores) const {
    const auto count = static_cast<double>(wanted_);
    const double mean = std::accumulate(returns_.begin(), returns_.end(), 0.0) / count;
    double squares = 0;
    for (const double each : returns_) squares += (each - mean) * (each - mean);
    scores.push_back({address_ + ".return", mean, 0, {}, std::ssize(returns_)});
    scores.push_back({address_ + ".return_deviation", std::sqrt(squares / (count - 1)), 0, {}, std::ssize(returns_)});
  }

 private:
  std::string address_;
  BlockRef reward_;
  BlockRef done_;
  std::vector<double> totals_;
  std::vector<std::int64_t> left_;
  std::size_t wanted_;
  std::vector<double> returns_;
};

}  // namespace

std::vector<NodeId> worlds_to_play(const Model& model) {
  std::vector<NodeId> worlds = model.running_order();
  std::erase_if(worlds, [&](NodeId id) {
    const Node& node = model.graph.nodes[id];
    return !node.type->traits.is_world || model.may_be_skipped(id) || model.runs_of_a_step(id) > 1 ||
           std::ranges::any_of(node.tasks_off, [](const std::string& task) { return task != "draw"; });
  });
  return worlds;
}

std::vector<Score> play_episodes(const Model& model, const Backend& backend, Memory& memory) {
  std::vector<EpisodeTally> tallies;
  std::vector<BlockRef> wanted;
  for (const NodeId world : worlds_to_play(model)) {
    for (const BlockRef& block : tallies.emplace_back(model, world).blocks()) wanted.push_back(block);
  }
  if (tallies.empty()) return {};
  TestPass pass(model, backend, memory, wanted);
  while (!std::ranges::all_of(tallies, &EpisodeTally::is_complete)) {
    pass.step();
    for (EpisodeTally& tally : tallies) tally.add_step(memory);
  }
  pass.finish();
  std::vector<Score> scores;
  for (const EpisodeTally& tally : tallies) tally.report(scores);
  return scores;
}

}  // namespace ganglion
