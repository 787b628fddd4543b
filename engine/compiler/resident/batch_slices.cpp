// The rows of a batch usually go through a time loop without meeting. This file proves that from the operands, and
// gives the loop's body for one slice of the rows. Each block of that body is what one slice uses of a block in one
// turn.
#include <algorithm>

#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "engine/ir/commands.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion::resident {
namespace {

class BatchSlicer {
 public:
  BatchSlicer(const Repeat& repeat, int groups, const std::vector<Block>& blocks)
      : repeat_(repeat), groups_(groups), blocks_(blocks) {
    draft_.residence.groups = groups;
  }

  std::optional<Draft> slice() {
    Program body = repeat_.body;
    expose_broadcasts(body, blocks_);
    for (Command& command : body) {
      if (!(command.is_product() ? slice_product(command) : command.launch() != nullptr && slice_launch(command)))
        return std::nullopt;
    }
    expand_batched_products(draft_.program, draft_.residence.blocks, true);
    return std::move(draft_);
  }

 private:
  // Leaves the first slice of the axis, and returns the distance to the next.
  std::optional<int> split(StridedAxis& axis) const {
    if (groups_ == 1) return 0;
    if (axis.length % groups_ != 0) return std::nullopt;
    axis.length /= groups_;
    return axis.length * axis.stride;
  }

  // Moves the operand, whose layout is that of the first slice, to the block that holds one slice.
  bool localize(Operand& operand, std::optional<int> group_stride) {
    if (!group_stride || *group_stride < 0) return false;
    const Block& whole = blocks_[operand.block];
    const auto shift = repeat_.shifts.find(operand.block);
    const Origin origin{operand.block, *group_stride,
                        shift == repeat_.shifts.end() ? 0 : static_cast<int>(shift->second)};
    const std::int64_t of_groups = std::int64_t{groups_} * origin.group_stride;
    const std::int64_t of_turns = std::int64_t{repeat_.count} * origin.turn_stride;
    std::int64_t size = whole.size();
    for (const int stride : {origin.group_stride, origin.turn_stride})
      size = stride > 0 ? std::min<std::int64_t>(size, stride) : size;
    const bool tiles =
        origin.turn_stride >= 0 && std::max(of_groups, of_turns) <= whole.size() &&
        (of_turns <= origin.group_stride || of_groups <= origin.turn_stride || of_turns == 0 || of_groups == 0);
    const bool is_shared = groups_ > 1 && origin.group_stride == 0;
    if (!tiles || operand.layout.highest() >= size || (is_shared && operand.writes())) return false;

    Residence& residence = draft_.residence;
    const auto [known, is_new] = local_.try_emplace(operand.block, static_cast<BlockId>(residence.blocks.size()));
    const std::int64_t columns = whole.shape.empty() || size % whole.shape.back() != 0 ? size : whole.shape.back();
    if (is_new)
      residence.add_block({.address = whole.address, .type = whole.type, .shape = {size / columns, columns}}, origin);
    operand.block = known->second;
    operand.timed = false;
    return residence.origins[operand.block].group_stride == origin.group_stride;
  }

  int size_of(const Operand& operand) const { return static_cast<int>(draft_.residence.blocks[operand.block].size()); }

  bool slice_product(Command& command) {
    const bool is_batched = command.is_batched_product();
    std::vector<TensorView> views;
    for (Operand& operand : command.operands) {
      const bool is_shared = !is_batched && &operand == &command.product().b;
      if (!localize(operand, is_shared ? 0 : split(operand.layout.axes.front()))) return false;
      views.emplace_back(operand.block, operand.layout);
    }
    Commands(draft_.residence.blocks, draft_.program, command.task)
        .product(views[0], views[1], views[2], command.operands[2].access);
    return true;
  }

  bool slice_launch(Command& command) {
    // A value for each row of the batch is launched as one row.
    const bool by_columns = groups_ > 1 && command.rows == 1 && command.is_by_element();
    const bool has_own_parts = keeps_to_own_parts(command);
    if ((by_columns ? command.columns : command.rows) % groups_ != 0 || (by_columns && has_own_parts)) return false;
    for (Operand& operand : command.operands) {
      if (is_elementwise(command, operand)) {
        StridedLayout& layout = operand.layout = element_layout_of(command, operand);
        if (!localize(operand, split(by_columns ? layout.axes.back() : layout.axes.front()))) return false;
        const Operand sliced = element_operand(operand.block, layout, operand.access, draft_.residence.blocks);
        const std::size_t position = operand.position;
        operand = sliced;
        operand.position = position;
      } else if (!slice_view(operand, has_own_parts) || (by_columns && operand.reach == Reach::column)) {
        return false;
      }
    }
    (by_columns ? command.columns : command.rows) /= groups_;
    if (groups_ > 1 && !has_own_parts) command.slicing = by_columns ? Slicing::columns : Slicing::rows;
    draft_.program.push_back(std::move(command));
    return true;
  }

  // Of a row kernel's own rows, or of anything that is no element.
  bool slice_view(Operand& operand, bool has_own_parts) {
    if (operand.reach == Reach::anywhere && has_own_parts) return localize(operand, split(operand.layout.axes.front()));
    if (operand.reach != Reach::own) {
      if (operand.reach == Reach::column) operand.layout.axes.front().length /= groups_;
      return localize(operand, 0);
    }
    StridedAxis& rows = operand.layout.axes.front();
    if (!localize(operand, split(rows))) return false;
    if (rows.length == 1) rows.stride = size_of(operand);
    operand.covers_block = operand.layout.size() == size_of(operand);
    return true;
  }

  const Repeat& repeat_;
  int groups_;
  const std::vector<Block>& blocks_;
  std::map<BlockId, BlockId> local_;
  Draft draft_;
};

}  // namespace

std::optional<Draft> slice_batch(const Repeat& repeat, int groups, const std::vector<Block>& blocks) {
  return BatchSlicer(repeat, groups, blocks).slice();
}

}  // namespace ganglion::resident
