#include "engine/compiler/slabs.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/ir/trace.hpp"

namespace ganglion {
namespace {

// The first `extent` values of a block fall into `count` equal parts, and so do the rows that touch them.
struct Division {
  int count = 1;
  std::int64_t extent = 0;
};

// `rows` count through the command's rows, and `within` is what else each row reaches.
Division divide_along(std::span<const StridedAxis> rows, StridedLayout within) {
  const StridedAxes merged = merge_axes(rows);
  if (merged.empty()) return {};
  within.axes.insert(within.axes.end(), merged.begin() + 1, merged.end());
  const auto [length, stride] = merged.front();
  if (within.lowest() < 0 || within.highest() >= stride) return {};
  return {length, std::int64_t{length} * stride};
}

Division division_of(const Command& command, const Operand& operand, const Repeat* loop = nullptr) {
  StridedLayout within{operand.offset(), {}};
  if (loop != nullptr && loop->shifts.contains(operand.block))
    within.axes.push_back({loop->count, static_cast<int>(loop->shifts.at(operand.block))});
  if (command.launch() == nullptr && !command.is_product()) return {};
  if (command.is_product() || operand.is_strided || operand.reach == Reach::own) {
    StridedAxes rows = operand.layout.axes;
    within.axes.push_back(rows.back());
    rows.pop_back();
    if (command.is_product() && &operand == &command.product().b)
      within.axes.push_back(std::exchange(rows.back(), {command.rows, 0}));
    return divide_along(rows, within);
  }
  // A table promises nothing, but a trace shows how it is read.
  if (operand.reach != Reach::anywhere) return {};
  for (const tracing::Trace& trace : tracing::traces_of(command)) {
    const auto stream = std::ranges::find(trace.streams, &operand, &tracing::Stream::operand);
    if (stream == trace.streams.end()) continue;
    within.axes.push_back({trace.columns, stream->step});
    return divide_along(stream->rows, within);
  }
  return {};
}

int common_count(Division first, Division second) {
  return first.extent == second.extent ? std::gcd(first.count, second.count) : 1;
}

}  // namespace

int all_rows_of(const Command& command) { return command.rows * (command.is_product() ? command.product().batch : 1); }

int most_slabs_of(const Command& command) {
  return command.is_batched_product() ? command.product().batch : command.rows;
}

int slabs_between(const Command& first, const Operand& earlier, const Command& second, const Operand& later) {
  return std::gcd(std::gcd(most_slabs_of(first), most_slabs_of(second)),
                  common_count(division_of(first, earlier), division_of(second, later)));
}

int slabs_of(std::span<const Command> commands, const Repeat* loop) {
  struct Uses {
    std::vector<std::pair<const Command*, const Operand*>> all;
    bool is_written = false;
  };
  std::map<BlockId, Uses> blocks;
  int slabs = 0;
  for (const Command& command : commands) {
    slabs = std::gcd(slabs, most_slabs_of(command));
    for (const Operand& operand : command.operands) {
      Uses& uses = blocks[operand.block];
      uses.all.emplace_back(&command, &operand);
      uses.is_written = uses.is_written || operand.writes();
    }
  }
  for (const auto& [block, uses] : blocks) {
    // The rows of one command never need each other, unless it runs again.
    if (!uses.is_written || (loop == nullptr && uses.all.front().first == uses.all.back().first)) continue;
    const Division first = division_of(*uses.all.front().first, *uses.all.front().second, loop);
    for (const auto& [command, operand] : uses.all)
      slabs = std::gcd(slabs, common_count(first, division_of(*command, *operand, loop)));
  }
  return slabs;
}

bool stays_in_slabs(const Command& command, const Operand& operand, std::int64_t block_size, int slabs) {
  return slabs == 1 || common_count(division_of(command, operand), {slabs, block_size}) == slabs;
}

bool keeps_rows_apart(const Command& command) {
  constexpr int least_slabs = 4;                   // with fewer rows, a product waits for its weights
  constexpr int least_rows_to_repay_packing = 64;  // in all turns
  constexpr std::int64_t most_cached_weights = 1 << 17;
  const Repeat* loop = command.repeat();
  if (loop == nullptr || loop->shifts.empty()) return false;
  std::int64_t weights = 0;
  for (const Command& each : loop->body) {
    if (each.launch() == nullptr && !each.is_product()) return false;
    if (each.is_product() && !each.is_batched_product()) weights += each.work() / each.rows;
  }
  const std::int64_t slabs = slabs_of(loop->body, loop);
  return weights <= most_cached_weights && slabs >= least_slabs && slabs * loop->count >= least_rows_to_repay_packing;
}

}  // namespace ganglion
