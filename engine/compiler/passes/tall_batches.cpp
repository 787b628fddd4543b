#include "engine/compiler/passes/tall_batches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/partials.hpp"

namespace ganglion {
namespace {

constexpr int least_tall_rows = 4096;  // 32 for each multiprocessor of a large GPU
constexpr int widest_layer = 128;      // beyond it, the weights and their gradients fill the shared memory
constexpr int least_products = 2;

bool is_narrow_product(const Command& command, int rows) {
  if (!command.is_product() || command.is_batched_product()) return false;
  const MatrixProduct product = command.product();
  return product.columns <= widest_layer && std::max(product.rows, product.depth) == rows &&
         std::min(product.rows, product.depth) <= widest_layer;
}

bool sums_over_rows(const Command& command, int rows) {
  return command.is_product() && command.product().depth == rows;
}

// The usual cost of a turn, in rows, is that of its barriers and of its smallest commands.
std::vector<Tiling> tilings_for(int rows, int multiprocessors) {
  constexpr int cost_of_a_turn = 32;
  constexpr int cost_of_the_weights = 48;
  constexpr int most_waves = 4;
  std::multimap<std::int64_t, Tiling> by_cost;
  for (int tile = widest_layer; tile >= 16; tile -= 4) {
    std::multimap<std::int64_t, Tiling> own;
    for (int groups = 1; rows % tile == 0 && groups <= most_waves * multiprocessors; ++groups) {
      if (rows / tile % groups != 0 || 2 * groups < multiprocessors) continue;
      const int turns = rows / tile / groups;
      own.emplace(ceil_div(groups, multiprocessors) *
                      (cost_of_the_weights + turns * (ceil_div(tile, 16) * 16 + cost_of_a_turn)),
                  Tiling{groups, turns, tile});
    }
    if (!own.empty()) by_cost.insert(*own.begin());
  }
  std::vector<Tiling> all;
  for (const auto& [cost, tiling] : by_cost) all.push_back(tiling);
  return all;
}

class Tiler {
 public:
  Tiler(std::vector<Block>& blocks, const Passes& passes, const Target& target)
      : blocks_(blocks), passes_(passes), target_(target) {}

  void tile(Program& program) {
    std::set<int> heights;
    for (Command& command : program) {
      if (command.body() != nullptr && (command.repeat() == nullptr || command.repeat()->shifts.empty())) {
        Program body = std::move(*command.body());
        tile(body);
        command = resident::with_body(command, std::move(body));
      }
      if (command.rows >= least_tall_rows && is_narrow_product(command, command.rows)) heights.insert(command.rows);
    }
    for (const int rows : heights) tile(program, rows);
  }

 private:
  struct Use {
    std::size_t command;
    bool writes;
    bool is_own_row;
  };

  // Empty unless a tile of rows can run the command.
  std::vector<RowUse> uses_in_a_tile(const Command& command, int rows) const {
    if (!(command.launch() != nullptr && command.rows == rows && command.columns <= widest_layer) &&
        !is_narrow_product(command, rows))
      return {};
    std::vector<RowUse> uses = row_uses_of(command, rows, blocks_);
    return std::ranges::count(uses, RowUse::other) > 0 ? std::vector<RowUse>{} : uses;
  }

  // Counted from the end. The odd levels hold the commands for tiles, and each command is as late as it can be, so that
  // the forward pass waits with the backward pass for whatever the loss needs of the whole batch.
  std::vector<int> levels_of(const Program& program, int rows) const {
    std::vector<int> levels(program.size());
    std::map<BlockId, std::vector<Use>> later;
    for (std::size_t index = program.size(); index-- > 0;) {
      const Command& command = program[index];
      const std::vector<RowUse> uses = uses_in_a_tile(command, rows);
      const int parity = uses.empty() ? 0 : 1;
      const auto use_of = [&](std::size_t operand) {
        return Use{index, command.operands[operand].writes(), parity == 1 && uses[operand] == RowUse::own_row};
      };
      int& level = levels[index] = parity;
      for (std::size_t operand = 0; operand < command.operands.size(); ++operand) {
        const Use own = use_of(operand);
        for (const Use& other : later[command.operands[operand].block]) {
          if (!own.writes && !other.writes) continue;
          const int theirs = levels[other.command];
          // Partial sums are added up after the tiles, in their order.
          const bool may_join = parity == 0 || (own.is_own_row && other.is_own_row) ||
                                (own.writes && other.writes && sums_over_rows(command, rows) &&
                                 sums_over_rows(program[other.command], rows));
          level = std::max(level, theirs + (theirs % 2 != parity ? 1 : may_join ? 0 : 2));
        }
      }
      for (std::size_t operand = 0; operand < command.operands.size(); ++operand)
        later[command.operands[operand].block].push_back(use_of(operand));
    }
    return levels;
  }

  void tile(Program& program, int rows) {
    Program exposed = program;
    for (Command& command : exposed) {
      if (command.body() != nullptr) continue;
      Program alone{command};
      resident::expose_broadcasts(alone, blocks_);
      if (command.rows == rows) command = alone.front();
    }
    const std::vector<int> levels = levels_of(exposed, rows);
    Program result;
    bool has_tiles = false;
    for (int level = std::ranges::max(levels); level >= 0; --level) {
      Program plain;
      Program group;
      for (std::size_t index = 0; index < program.size(); ++index) {
        if (levels[index] != level) continue;
        plain.push_back(program[index]);
        group.push_back(exposed[index]);
      }
      if (level % 2 == 1 && append_tiles(group, rows, result)) {
        has_tiles = true;
      } else {
        std::ranges::move(plain, std::back_inserter(result));
      }
    }
    if (has_tiles) program = std::move(result);
  }

  // Each group of rows gets its own result.
  void split_sum(Command& command, int groups, Program& sums) {
    const MatrixProduct product = command.product();
    const auto partials = static_cast<BlockId>(blocks_.size());
    blocks_.push_back({.address = fmt::format("partial sums {}", partials),
                       .role = Role::scratch,
                       .shape = {groups, product.rows, product.columns}});
    const auto in_groups = [&](Operand operand, std::size_t axis) {
      StridedAxes& axes = operand.layout.axes;
      axes[axis].length /= groups;
      axes.insert(axes.begin(), {groups, axes[axis].length * axes[axis].stride});
      operand.reach = Reach::anywhere;
      return operand;
    };
    const Operand all{.block = partials,
                      .access = Access::write,
                      .layout = StridedLayout::dense(blocks_[partials].shape),
                      .covers_block = true};
    const int size = product.rows * product.columns;
    sums.push_back(resident::make_launch(
        command.task,
        Launch::of(kernels::SumPartials{
            .row_stride = product.columns, .column_stride = 1, .count = groups, .partial_stride = size}),
        product.rows, product.columns,
        {Operand{.block = partials, .layout = StridedLayout::dense({std::int64_t{groups} * size})},
         resident::element_operand(product.result.block, product.result.layout, product.result.access, blocks_)}));
    command = make_product(command.task, in_groups(product.a, 1), in_groups(product.b, 0), all);
  }

  bool append_tiles(const Program& group, int rows, Program& program) {
    constexpr std::size_t most_trials = 8;
    if (std::ranges::count_if(group, &Command::is_product) < least_products) return false;
    const std::size_t own_blocks = blocks_.size();
    int too_large = widest_layer + 1;
    std::size_t trials = 0;
    for (const Tiling& tiling : tilings_for(rows, target_.chip.multiprocessors)) {
      if (tiling.rows >= too_large || ++trials > most_trials) continue;
      Repeat repeat{.count = 1, .body = group, .tiling = tiling};
      Program sums;
      for (Command& command : repeat.body) {
        if (sums_over_rows(command, rows)) split_sum(command, tiling.groups, sums);
      }
      if (fits_on_chip(repeat, blocks_, passes_, target_)) {
        program.push_back(make_repeat(std::ranges::find_if(group, &Command::is_product)->task, std::move(repeat)));
        std::ranges::move(sums, std::back_inserter(program));
        return true;
      }
      blocks_.resize(own_blocks);
      too_large = tiling.rows;
    }
    return false;
  }

  std::vector<Block>& blocks_;
  const Passes& passes_;
  const Target& target_;
};

}  // namespace

RowUse row_use_of(const StridedLayout& layout, int axis, const Block& block) {
  const auto [rows, stride] = layout.axis(axis);
  if (stride == 0) return RowUse::shared;
  const bool stays_in_its_row = layout.lowest() >= 0 && layout.highest() - std::int64_t{rows - 1} * stride < stride;
  return std::int64_t{rows} * stride == block.size() && stays_in_its_row ? RowUse::own_row : RowUse::other;
}

std::vector<RowUse> row_uses_of(const Command& command, int rows, const std::vector<Block>& blocks) {
  const auto along = [&](const Operand& operand, int axis) {
    return row_use_of(operand.layout, axis, blocks[operand.block]);
  };
  if (command.is_product()) {
    const MatrixProduct product = command.product();
    if (product.depth == rows) return {along(product.a, 1), along(product.b, 0), RowUse::shared};
    return {along(product.a, 0), RowUse::shared, along(product.result, 0)};
  }
  std::vector<RowUse> uses;
  for (const Operand& operand : command.operands) {
    const bool has_rows = operand.reach == Reach::own || operand.is_strided;
    uses.push_back(!has_rows ? RowUse::shared : operand.layout.rank() == 2 ? along(operand, 0) : RowUse::other);
  }
  return uses;
}

void tile_tall_batches(Program& program, std::vector<Block>& blocks, const Passes& passes, const Target& target) {
  const auto visits_host = [](const Command& command) { return !command.host_tasks().empty(); };
  // Without tensor cores the library's products are much faster than ours.
  if (!passes.fuse || !passes.keep_on_chip || target.chip.multiprocessors == 0 || target.resident_threads > 0 ||
      target.precision == Precision::fp32 || std::ranges::any_of(program, visits_host))
    return;
  Tiler(blocks, passes, target).tile(program);
}

}  // namespace ganglion
