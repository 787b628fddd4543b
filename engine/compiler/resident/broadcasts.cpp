// Other executors do best with a kernel of its own for each kind of broadcast. Here a strided operand costs nothing,
// and tells which values a thread block needs.
#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "engine/ir/patterns.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion::resident {
namespace {

// In a launch of one row, a row that all share is the command's own, and so is a single value in one of one element.
void claim_own_values(Command& command, const std::vector<Block>& blocks) {
  if (!command.is_by_element() || command.rows != 1) return;
  for (Operand& operand : command.operands) {
    if ((operand.reach != Reach::column && operand.reach != Reach::single) || operand.offset() != 0 ||
        blocks[operand.block].size() != command.columns || (operand.reach == Reach::single && command.columns > 1))
      continue;
    operand.reach = Reach::own;
    operand.layout = StridedLayout::dense({1, command.columns});
    operand.width = command.columns;
    operand.covers_block = true;
  }
}

Command with_strided_broadcasts(Command command, const std::vector<Block>& blocks) {
  const int rows = command.rows;
  const int columns = command.columns;
  const auto spread = [&](const Operand& operand, int row_stride, int column_stride) {
    Operand result = element_operand(operand.block, affine(operand.offset(), rows, row_stride, columns, column_stride),
                                     Access::read, blocks);
    result.timed = operand.timed;
    return result;
  };
  if (const auto fill = as_row_fill(command); fill && fill->target.width == columns)
    return make_copy(command.task, spread(fill->source, fill->source.stride(), 0), fill->target, rows, columns);
  if (command.launch() == nullptr || command.launch()->kernel != &kernel_info<kernels::OuterProduct>()) return command;
  const std::vector<Operand>& given = command.operands;
  return make_launch(command.task, Launch::of(kernels::AddProduct{}), rows, columns,
                     {spread(given[0], 1, 0), spread(given[1], 0, 1), given[2]});
}

}  // namespace

void expose_broadcasts(Program& program, const std::vector<Block>& blocks) {
  rewrite_commands(program, [&](Command command, Program& result) {
    result.push_back(with_strided_broadcasts(std::move(command), blocks));
    claim_own_values(result.back(), blocks);
  });
}

}  // namespace ganglion::resident
