#include "engine/compiler/passes/row_groups.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion {
namespace {

bool is_narrow_product(const Command& command, int rows) {
  if (!command.is_product() || command.is_batched_product()) return false;
  const MatrixProduct product = command.product();
  const auto [tall, narrow] =
      sums_over_rows(command, rows) ? std::pair(product.depth, product.rows) : std::pair(product.rows, product.depth);
  return tall == rows && std::max(narrow, product.columns) <= widest_tiled_layer;
}

RowUse row_use_of(const StridedLayout& layout, int axis, const Block& block) {
  const auto [rows, stride] = layout.axis(axis);
  if (stride == 0) return RowUse::shared;
  const bool stays_in_its_row = layout.lowest() >= 0 && layout.highest() - std::int64_t{rows - 1} * stride < stride;
  return std::int64_t{rows} * stride == block.size() && stays_in_its_row ? RowUse::own_row : RowUse::other;
}

class RowGrouper {
 public:
  RowGrouper(const std::vector<Block>& blocks, int least_rows, const GroupRewriter& rewrite)
      : blocks_(blocks), least_rows_(least_rows), rewrite_(rewrite) {}

  void gather(Program& program) {
    std::set<int> heights;
    for (Command& command : program) {
      if (command.body() != nullptr && (command.repeat() == nullptr || command.repeat()->shifts.empty())) {
        Program body = std::move(*command.body());
        gather(body);
        command = resident::with_body(command, std::move(body));
      }
      if (command.rows >= least_rows_ && is_narrow_product(command, command.rows)) heights.insert(command.rows);
    }
    for (const int rows : heights) gather(program, rows);
  }

 private:
  struct Use {
    std::size_t command;
    bool writes;
    bool is_own_row;
  };

  // Each tile would wait for device memory. Gathered beforehand, its rows are fetched while the tile before is at work.
  bool gathers_few_columns(const Command& command, int rows) const {
    constexpr int few_columns = 16;
    return command.is_by_element() && command.columns <= few_columns &&
           std::ranges::any_of(command.operands, [&](const Operand& operand) {
             return operand.reach == Reach::anywhere && !operand.is_strided && !operand.writes() &&
                    blocks_[operand.block].size() >= rows;
           });
  }

  // Empty unless a tile of rows can run the command.
  std::vector<RowUse> uses_in_a_tile(const Command& command, int rows) const {
    if (!(command.launch() != nullptr && command.rows == rows && command.columns <= widest_tiled_layer) &&
        !is_narrow_product(command, rows))
      return {};
    // The update of weights that happen to have as many rows.
    if (std::ranges::any_of(command.operands, [&](const Operand& operand) {
          return operand.writes() && blocks_[operand.block].role == Role::weight;
        }))
      return {};
    if (gathers_few_columns(command, rows) || delivers_spikes(command) || resident::is_recording(command) ||
        resident::spike_command_of(command) != resident::SpikeCommand::none)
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

  void gather(Program& program, int rows) {
    Program exposed = program;
    for (Command& command : exposed) {
      if (command.body() != nullptr || command.rows != rows) continue;
      Program alone{command};
      resident::expose_broadcasts(alone, blocks_);
      command = std::move(alone.front());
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
      if (level % 2 == 1 && std::ranges::count_if(group, &Command::is_product) > 1 && rewrite_(group, rows, result)) {
        has_tiles = true;
      } else {
        std::ranges::move(plain, std::back_inserter(result));
      }
    }
    if (has_tiles) program = std::move(result);
  }

  const std::vector<Block>& blocks_;
  int least_rows_;
  const GroupRewriter& rewrite_;
};

}  // namespace

// Where a layer is as wide as the batch is tall, only the gradient of its weights takes its left factor transposed.
bool sums_over_rows(const Command& command, int rows) {
  return command.is_product() && command.product().depth == rows &&
         (command.rows != rows || command.product().transpose_a);
}

std::vector<RowUse> row_uses_of(const Command& command, int rows, const std::vector<Block>& blocks) {
  const auto along = [&](const Operand& operand, int axis) {
    return row_use_of(operand.layout, axis, blocks[operand.block]);
  };
  if (command.is_product()) {
    const MatrixProduct product = command.product();
    if (sums_over_rows(command, rows)) return {along(product.a, 1), along(product.b, 0), RowUse::shared};
    return {along(product.a, 0), RowUse::shared, along(product.result, 0)};
  }
  std::vector<RowUse> uses;
  for (const Operand& operand : command.operands) {
    const bool has_rows = operand.reach == Reach::own || operand.is_strided;
    uses.push_back(!has_rows ? RowUse::shared : operand.layout.rank() == 2 ? along(operand, 0) : RowUse::other);
  }
  return uses;
}

void rewrite_row_groups(Program& program, const std::vector<Block>& blocks, int least_rows,
                        const GroupRewriter& rewrite) {
  RowGrouper(blocks, least_rows, rewrite).gather(program);
}

}  // namespace ganglion
