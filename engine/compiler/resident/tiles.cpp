// The commands for one tile of a tall batch, as the body of a loop whose turns are the tiles of a thread block. What
// they compute lies in blocks of one tile, which stay on the chip. Only what is wanted is copied to the model's blocks.
#include <algorithm>

#include "engine/compiler/passes/row_groups.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "engine/ir/commands.hpp"

namespace ganglion::resident {
namespace {

class TileSlicer {
 public:
  TileSlicer(const Repeat& repeat, const std::vector<Block>& blocks)
      : body_(repeat.body),
        tiling_(*repeat.tiling),
        blocks_(blocks),
        rows_(tiling_.groups * tiling_.turns * tiling_.rows) {
    draft_.residence.groups = tiling_.groups;
    draft_.residence.tiles = tiling_.turns;
    for (const Command& command : body_) {
      for (const Operand& operand : command.operands) {
        if (operand.writes()) last_writers_[operand.block] = &command;
        // In a copy its rows get the padding that keeps a fragment's values in different banks.
        if (command.is_product() && blocks_[operand.block].size() >= std::int64_t{rows_} * 16)
          is_copied_.insert(operand.block);
        if (operand.writes() && operand.type == ElementType::f32) is_copied_.insert(operand.block);
      }
    }
  }

  Draft slice(const BlockSet& wanted) {
    for (const Command& command : body_) {
      command.is_batched_product() || sums_over_rows(command, rows_) ? slice_sum(command) : slice_rows(command);
      for (const Operand& operand : command.operands) {
        // What came from memory may be what the next step starts from.
        const bool lasts = wanted.contains(operand.block) || moving_.contains(operand.block);
        if (operand.writes() && last_writers_.at(operand.block) == &command && lasts && copies_.contains(operand.block))
          copy(command.task, copies_.at(operand.block), in_memory(operand.block));
      }
    }
    return std::move(draft_);
  }

 private:
  int width_of(BlockId block) const { return static_cast<int>(blocks_[block].size() / rows_); }

  BlockId add_tile(BlockId block, Origin origin) {
    return draft_.residence.add_block(
        {.address = blocks_[block].address, .type = blocks_[block].type, .shape = {tiling_.rows, width_of(block)}},
        origin);
  }

  BlockId in_memory(BlockId block) {
    const int of_a_tile = tiling_.rows * width_of(block);
    if (!moving_.contains(block)) moving_[block] = add_tile(block, {block, tiling_.turns * of_a_tile, of_a_tile});
    return moving_.at(block);
  }

  void copy(const std::string& task, BlockId from, BlockId to) {
    const std::vector<Block>& blocks = draft_.residence.blocks;
    const BlockRef target(to, blocks[to]);
    Commands(blocks, draft_.program, task).copy({from, blocks[from]}, target, target.length(0), target.length(1));
  }

  BlockId tile_of(const Operand& operand, const std::string& task) {
    const BlockId block = operand.block;
    if (!is_copied_.contains(block)) return in_memory(block);
    if (!copies_.contains(block)) {
      copies_[block] = add_tile(block, {});
      if (!operand.replaces_block()) copy(task, in_memory(block), copies_.at(block));
    }
    return copies_.at(block);
  }

  BlockId whole(BlockId block) {
    if (!whole_.contains(block)) whole_[block] = draft_.residence.add_block(blocks_[block], {block});
    return whole_.at(block);
  }

  void multiply(const std::string& task, const std::vector<Operand>& operands) {
    const auto view = [&](int index) { return TensorView(operands[index].block, operands[index].layout); };
    Commands(draft_.residence.blocks, draft_.program, task).product(view(0), view(1), view(2), operands[2].access);
  }

  // With several groups it is a batch of products, whose results are their partial sums.
  void slice_sum(Command command) {
    const bool is_partial = command.is_batched_product();
    for (Operand& operand : command.operands) {
      if (is_partial) operand.layout.axes.erase(operand.layout.axes.begin());
    }
    for (int side = 0; side < 2; ++side) {
      Operand& factor = command.operands[side];
      StridedAxis& depth = factor.layout.axes[1 - side];
      factor.block = depth.stride == 0 ? whole(factor.block) : tile_of(factor, command.task);
      depth.length = tiling_.rows;
    }
    Operand& result = command.operands[2];
    if (is_partial) {
      result.block =
          draft_.residence.add_block({.address = blocks_[result.block].address, .shape = result.layout.shape()},
                                     {result.block, command.rows * command.columns, 0, true});
      result.access = tiling_.turns > 1 ? Access::add : Access::write;
    } else {
      result.block = whole(result.block);
    }
    multiply(command.task, command.operands);
  }

  void slice_rows(Command command) {
    const std::vector<RowUse> uses = row_uses_of(command, rows_, blocks_);
    // A kernel may read a block through one view and replace it through another.
    for (const bool writes : {false, true}) {
      for (std::size_t index = 0; index < uses.size(); ++index) {
        Operand& operand = command.operands[index];
        if (operand.writes() != writes) continue;
        const bool is_own = uses[index] == RowUse::own_row;
        operand.block = is_own ? tile_of(operand, command.task) : whole(operand.block);
        if (is_own ||
            (!command.is_product() &&
             (operand.is_strided || operand.reach == Reach::column || operand.reach == Reach::own)) ||
            (command.is_product() && index == 0))
          operand.layout.axes.front().length = tiling_.rows;
      }
    }
    if (command.is_product()) return multiply(command.task, command.operands);
    command.rows = tiling_.rows;
    command.slicing = Slicing::rows;
    draft_.program.push_back(std::move(command));
  }

  const Program& body_;
  Tiling tiling_;
  const std::vector<Block>& blocks_;
  int rows_;
  std::map<BlockId, const Command*> last_writers_;
  BlockSet is_copied_;
  std::map<BlockId, BlockId> copies_;
  std::map<BlockId, BlockId> moving_;
  std::map<BlockId, BlockId> whole_;
  Draft draft_;
};

void count_reads(const Program& program, int sign, std::map<BlockId, int>& reads) {
  for (const Command& command : program) {
    for (const Operand& operand : command.operands) {
      const bool is_signal = command.branch() != nullptr && command.branch()->signal == operand.block;
      if (is_signal || (command.body() == nullptr && operand.reads())) reads[operand.block] += sign;
    }
    if (command.body() != nullptr) count_reads(*command.body(), sign, reads);
  }
}

// The blocks of a tile join those of the step, and the others move on with each turn.
Command as_loop(const Command& tiled, const BlockSet& wanted, Residence& step) {
  Draft tile = TileSlicer(*tiled.repeat(), step.blocks).slice(wanted);
  Repeat loop{.count = tile.residence.tiles, .tiling = tiled.repeat()->tiling};
  std::map<BlockId, BlockId> substitutes;
  for (BlockId block = 0; block < std::ssize(tile.residence.blocks); ++block) {
    const Origin& origin = tile.residence.origins[block];
    substitutes[block] = origin.block >= 0 ? origin.block : step.add_block(tile.residence.blocks[block]);
    if (origin.turn_stride != 0) loop.shifts[origin.block] = origin.turn_stride;
  }
  for (Command& command : tile.program) {
    for (Operand& operand : command.operands) {
      operand.timed = tile.residence.moves(operand.block);
      operand.covers_block = operand.covers_block && !operand.timed;
    }
  }
  substitute_blocks(tile.program, substitutes);
  loop.body = std::move(tile.program);
  return make_repeat(tiled.task, std::move(loop));
}

bool loop_over_tiles(Program& program, const std::map<BlockId, int>& reads, const BlockSet& wanted, Residence& step) {
  bool found = false;
  for (Command& command : program) {
    if (command.repeat() != nullptr && command.repeat()->tiling) {
      std::map<BlockId, int> outside = reads;
      count_reads(*command.body(), -1, outside);
      BlockSet lasting = wanted;
      for (const auto& [block, count] : outside) {
        if (count > 0) lasting.insert(block);
      }
      command = as_loop(command, lasting, step);
      found = true;
    } else if (command.body() != nullptr && loop_over_tiles(*command.body(), reads, wanted, step)) {
      command = with_body(command, std::move(*command.body()));
      found = true;
    }
  }
  return found;
}

}  // namespace

bool loop_over_tiles(Draft& draft, const BlockSet& wanted) {
  std::map<BlockId, int> reads;
  count_reads(draft.program, 1, reads);
  return loop_over_tiles(draft.program, reads, wanted, draft.residence);
}

Draft slice_tile(const Repeat& repeat, const BlockSet& wanted, const std::vector<Block>& blocks) {
  return TileSlicer(repeat, blocks).slice(wanted);
}

}  // namespace ganglion::resident
