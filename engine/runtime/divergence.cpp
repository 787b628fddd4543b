#include "engine/runtime/divergence.hpp"

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/compiler/passes/passes.hpp"
#include "engine/runtime/first_bad_block.hpp"

namespace ganglion {
namespace {

// In parts, since fresh memory for all of a large block costs more than reading it.
bool is_finite(Memory& memory, BlockId id) {
  constexpr std::int64_t longest_part = 1 << 20;
  if (memory.blocks()[id].type != ElementType::f32) return ganglion::is_finite(memory.read(id));
  const std::int64_t size = memory.blocks()[id].size();
  Array part = Array::zeros(ElementType::f32, {std::min(size, longest_part)});
  for (std::int64_t first = 0; first < size; first += longest_part) {
    memory.read_part(id, first, part.values<float>().first(std::min(longest_part, size - first)));
    if (!ganglion::is_finite(part)) return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> losses_to_track(const Model& model) {
  std::vector<std::string> losses;
  for (const NodeId id : model.running_order()) {
    const bool is_learned_from = model.training[model.trainer_of(id)].learns && model.graph.nodes[id].tasks_off.empty();
    if (model.nodes[id].measures.objective && !is_learned_from)
      losses.push_back(model.blocks[model.nodes[id].measures.objective.id()].address);
  }
  return losses;
}

DivergenceGuard::DivergenceGuard(Subject subject) : subject_(std::move(subject)) {
  const Model& model = subject_.model;
  BlockSet carried = exposed_reads(subject_.program);
  for (const BuiltNode& node : model.nodes) {
    if (node.measures.objective) losses_.insert(node.measures.objective.id());
    for (const HostRing& ring : node.io.rings) {
      carried.erase(ring.ring.id());
      reads_the_host_ = reads_the_host_ || ring.direction == HostRing::Direction::source;
    }
  }
  std::set<BlockId> written;
  for (const Command& command : subject_.program) {
    can_copy_ = can_copy_ && command.host_tasks().empty();
    for (const Operand& operand : command.operands) {
      if (operand.writes()) written.insert(operand.block);
    }
  }
  std::size_t bytes = 0;
  for (const BlockId id : written) {
    if (model.blocks[id].role == Role::weight || model.blocks[id].stops_at_nan) guarded_.push_back(id);
    if (carried.contains(id) || model.blocks[id].is_carried()) bytes += model.blocks[carried_.emplace_back(id)].bytes();
  }
  // A ring holds only the last launch's rows, so there each launch needs a copy.
  constexpr std::size_t most_bytes_for_each_launch = 1 << 20;
  can_copy_ = can_copy_ && !(losses_.empty() && guarded_.empty()) &&
              bytes * subject_.members <= (reads_the_host_ ? most_bytes_for_each_launch : limits::memory_bytes() / 8);
}

DivergenceGuard::State DivergenceGuard::capture(std::int64_t steps) const {
  State state{steps, {}};
  for (const BlockId id : carried_) {
    if (subject_.memory.is_allocated(id)) state.values.emplace(id, subject_.memory.read(id));
  }
  return state;
}

void DivergenceGuard::restore(const State& state) const {
  for (const BlockId id : carried_) {
    const auto kept = state.values.find(id);
    kept != state.values.end() ? subject_.memory.write(id, kept->second) : subject_.memory.reset(id);
  }
}

std::optional<BlockId> DivergenceGuard::find_bad_block() const {
  Memory& memory = subject_.memory;
  const auto bad =
      std::ranges::find_if(guarded_, [&](BlockId id) { return memory.is_allocated(id) && !is_finite(memory, id); });
  return bad == guarded_.end() ? std::nullopt : std::optional(*bad);
}

void DivergenceGuard::arm(std::int64_t steps_done) {
  if (std::exchange(is_armed_, true)) return;
  good_.reset();
  const bool had_stopped = std::exchange(has_stopped_, true);
  renew_copy(steps_done);
  has_stopped_ = has_stopped_ && had_stopped;
}

bool DivergenceGuard::check_weights(std::int64_t steps_done) {
  const std::optional<BlockId> bad = find_bad_block();
  if (bad && !has_stopped_) stop(*bad, steps_done, steps_done);
  return !bad;
}

void DivergenceGuard::renew_copy(std::int64_t steps_done) {
  constexpr int cost_ratio = 400;
  const Clock::time_point start = Clock::now();
  // Blocks that have no memory yet cost nothing now, and about a nanosecond a byte the next time.
  std::chrono::nanoseconds put_off{};
  for (const BlockId id : can_copy_ ? carried_ : guarded_) {
    if (!subject_.memory.is_allocated(id)) put_off += std::chrono::nanoseconds(subject_.model.blocks[id].bytes());
  }
  if (check_weights(steps_done) && can_copy_) {
    good_.reset();
    good_ = capture(steps_done);
  }
  pause_ = std::min<Clock::duration>(2 * pause_, std::chrono::milliseconds(250));
  next_check_ = Clock::now() + std::max(pause_, (Clock::now() - start + put_off) * cost_ratio * subject_.members);
}

void DivergenceGuard::check(const Trace& trace, const std::vector<BlockId>& tracked) {
  const std::int64_t steps_done = trace.first_step + trace.steps - 1;
  bool has_bad_loss = false;
  for (std::size_t index = 0; index < tracked.size(); ++index) {
    if (!losses_.contains(tracked[index]) || is_finite(trace.blocks[index])) continue;
    has_bad_loss = true;
    const std::span<const float> values = trace.blocks[index].values<float>();
    const auto bad = std::ranges::find_if_not(values, [](float value) { return std::isfinite(value); });
    if (!has_stopped_) stop(tracked[index], trace.first_step + (bad - values.begin()), steps_done);
  }
  if (Clock::now() < next_check_ && !(reads_the_host_ && can_copy_)) return;
  if (has_stopped_) has_stopped_ = has_bad_loss || find_bad_block();
  renew_copy(steps_done);
}

// Strides grow while the weights stay finite and shrink once they do not, so the time is about that of the steps.
std::optional<std::string> DivergenceGuard::retrace(std::int64_t last_step) {
  State good = std::move(*good_);
  restore(good);
  for (std::int64_t stride = 1; good.steps + 1 < last_step; stride *= 2) {
    stride = std::min(stride, std::max<std::int64_t>(1, (last_step - good.steps) / 2));
    subject_.rerun(stride);
    if (find_bad_block()) {
      last_step = good.steps + stride;
      restore(good);
    } else {
      good = capture(good.steps + stride);
    }
  }
  // Without fusion sums round differently, which can put an overflow off a little.
  constexpr int most_steps = 4;
  BadBlockFinder finder(subject_.model, subject_.device, subject_.memory);
  std::vector<BlockId> symptoms(losses_.begin(), losses_.end());
  symptoms.insert(symptoms.end(), guarded_.begin(), guarded_.end());
  for (int step = 0; step < most_steps; ++step) {
    finder.run(subject_.program);
    if (const std::optional<std::string> origin = finder.origin_of_any(symptoms))
      return fmt::format("step {} gave values that are not finite. The first block to go bad was {}",
                         with_commas(last_step), *origin);
  }
  return std::nullopt;
}

void DivergenceGuard::stop(BlockId bad, std::int64_t by_step, std::int64_t steps_done) {
  has_stopped_ = true;
  std::optional<std::string> cause;
  if (good_) {
    const State now = capture(steps_done);
    try {
      cause = retrace(by_step);
    } catch (const std::runtime_error&) {
      // Unfused, the step may not fit in memory. The plain message will do.
    }
    restore(now);
    good_.reset();
  }
  throw Diverged(cause.value_or(fmt::format("by step {}, '{}' holds values that are not finite", with_commas(by_step),
                                            subject_.model.blocks[bad].address)) +
                 (subject_.model.blocks[bad].stops_at_nan ? ". Try a smaller dt, or check the equations and the data"
                                                          : ". Try a lower rate, or check the data"));
}

}  // namespace ganglion
