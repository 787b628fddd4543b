#include "engine/compiler/passes/tall_batches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "engine/compiler/passes/row_groups.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/partials.hpp"

namespace ganglion {
namespace {

constexpr int tallest_tile = 128;
constexpr int shortest_tile = 16;

// In rows. The warps share a product out in powers of two, and a turn also costs its barriers and its smallest
// commands.
std::int64_t cost_of_a_turn(int tile) { return std::bit_ceil(static_cast<unsigned>(tile)) + 32; }

Command make_tiled(Repeat repeat) {
  const std::string task = std::ranges::find_if(repeat.body, &Command::is_product)->task;
  return make_repeat(task, std::move(repeat));
}

std::vector<Tiling> tilings_for(int rows, int multiprocessors) {
  constexpr int cost_of_the_weights = 48;
  constexpr int most_waves = 4;
  std::multimap<std::int64_t, Tiling> by_cost;
  for (int tile = tallest_tile; tile >= shortest_tile; tile -= 4) {
    std::multimap<std::int64_t, Tiling> own;
    for (int groups = 1; rows % tile == 0 && groups <= most_waves * multiprocessors; ++groups) {
      if (rows / tile % groups != 0 || 2 * groups < multiprocessors) continue;
      const int turns = rows / tile / groups;
      own.emplace(ceil_div(groups, multiprocessors) * (cost_of_the_weights + turns * cost_of_a_turn(tile)),
                  Tiling{groups, turns, tile});
    }
    if (!own.empty()) by_cost.insert(*own.begin());
  }
  std::vector<Tiling> all;
  for (const auto& [cost, tiling] : by_cost) all.push_back(tiling);
  return all;
}

// Each group of rows gets its own result.
void split_sum(Command& command, int groups, std::vector<Block>& blocks, Program& sums) {
  const MatrixProduct product = command.product();
  const auto partials = static_cast<BlockId>(blocks.size());
  blocks.push_back({.address = fmt::format("partial sums {}", partials),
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
                    .layout = StridedLayout::dense(blocks[partials].shape),
                    .covers_block = true};
  const int size = product.rows * product.columns;
  sums.push_back(resident::make_launch(
      command.task,
      Launch::of(kernels::SumPartials{
          .row_stride = product.columns, .column_stride = 1, .count = groups, .partial_stride = size}),
      product.rows, product.columns,
      {Operand{.block = partials, .layout = StridedLayout::dense({std::int64_t{groups} * size})},
       resident::element_operand(product.result.block, product.result.layout, product.result.access, blocks)}));
  command = make_product(command.task, in_groups(product.a, 1), in_groups(product.b, 0), all);
}

bool append_for_grid(const Program& group, int rows, std::vector<Block>& blocks, const Passes& passes,
                     const Target& target, Program& program) {
  constexpr std::size_t most_trials = 8;
  const std::size_t own_blocks = blocks.size();
  int too_large = tallest_tile + 1;
  std::size_t trials = 0;
  for (const Tiling& tiling : tilings_for(rows, target.chip.multiprocessors)) {
    if (tiling.rows >= too_large || ++trials > most_trials) continue;
    Repeat repeat{.count = 1, .body = group, .tiling = tiling};
    Program sums;
    for (Command& command : repeat.body) {
      if (sums_over_rows(command, rows)) split_sum(command, tiling.groups, blocks, sums);
    }
    if (fits_on_chip(repeat, blocks, passes, target)) {
      program.push_back(make_tiled(std::move(repeat)));
      std::ranges::move(sums, std::back_inserter(program));
      return true;
    }
    blocks.resize(own_blocks);
    too_large = tiling.rows;
  }
  return false;
}

// The rows of the group's activations and deltas that fit in so many bytes, or 0 if one thread block cannot loop over
// its tiles.
std::int64_t rows_that_fit(const Program& group, int rows, const std::vector<Block>& blocks, std::int64_t bytes) {
  constexpr double share_alive = 0.75;  // the first deltas take the room of the last activations
  constexpr int farthest_fused = 3;     // commands; what is read sooner after it is made stays in registers
  std::map<BlockId, RowUse> uses;
  std::map<BlockId, const Command*> writers;
  std::map<BlockId, std::size_t> stored;
  for (const Command& command : group) {
    if (sums_over_rows(command, rows) && !command.product().result.reads()) return 0;
    const std::vector<RowUse> own = row_uses_of(command, rows, blocks);
    for (std::size_t index = 0; index < own.size(); ++index) {
      const Operand& operand = command.operands[index];
      if (uses.try_emplace(operand.block, own[index]).first->second != own[index]) return 0;
      const Command*& writer = writers[operand.block];
      if (operand.writes()) {
        writer = &command;
      } else if (own[index] == RowUse::own_row &&
                 (command.is_product() || writer == nullptr || &command - writer > farthest_fused)) {
        stored[operand.block] = blocks[operand.block].bytes() / rows;
      }
    }
  }
  double of_a_row = 1;
  for (const auto& [block, size] : stored) of_a_row += share_alive * static_cast<double>(size);
  return static_cast<std::int64_t>(static_cast<double>(bytes) / of_a_row);
}

}  // namespace

void tile_over_grid(Program& program, std::vector<Block>& blocks, const Passes& passes, const Target& target) {
  constexpr int least_rows = 4096;  // 32 for each multiprocessor of a large GPU
  const auto visits_host = [](const Command& command) { return !command.host_tasks().empty(); };
  // Without tensor cores the library's products are much faster than ours.
  if (!passes.fuse || !passes.keep_on_chip || target.chip.multiprocessors == 0 || target.precision == Precision::fp32 ||
      std::ranges::any_of(program, visits_host))
    return;
  rewrite_row_groups(program, blocks, least_rows, [&](const Program& group, int rows, Program& result) {
    return append_for_grid(group, rows, blocks, passes, target, result);
  });
}

void tile_in_thread_block(Program& program, const std::vector<Block>& blocks, int shared_bytes) {
  constexpr int for_small_blocks = 32 * 1024;
  std::int64_t room = shared_bytes - for_small_blocks;
  for (const Block& block : blocks) {
    if (block.role == Role::weight) room -= 2 * static_cast<std::int64_t>(block.bytes());  // with its gradient
  }
  rewrite_row_groups(program, blocks, 2 * shortest_tile, [&](const Program& group, int rows, Program& result) {
    const std::int64_t most = rows_that_fit(group, rows, blocks, room);
    if (most >= rows) return false;
    const auto cost = [&](int tile) { return rows / tile * cost_of_a_turn(tile); };
    int best = 0;
    for (int tile = shortest_tile; tile <= std::min<std::int64_t>(most, tallest_tile); ++tile) {
      if (rows % tile == 0 && (best == 0 || cost(tile) < cost(best))) best = tile;
    }
    if (best > 0) result.push_back(make_tiled({.count = 1, .body = group, .tiling = Tiling{1, rows / best, best}}));
    return best > 0;
  });
}

}  // namespace ganglion
