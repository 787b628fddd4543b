#include "engine/ir/strided_operands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "kernels/core/strided.hpp"

namespace ganglion {

Operand operand_of(const std::string& task, const TensorView& view, Access access, const std::vector<Block>& blocks) {
  const Block& block = blocks.at(view.block);
  StridedLayout in_all_turns = view.layout;
  if (view.time) in_all_turns.axes.push_back(*view.time);
  const auto fail = [&](const char* cause) {
    throw std::logic_error(fmt::format("{}: a view {} of {} {}", task, shape_text(view.shape()), block.address, cause));
  };
  if (view.layout.size() < 1 || view.layout.size() > largest_block) fail("is empty or too large");
  if (in_all_turns.lowest() < 0 || in_all_turns.highest() >= block.size()) fail("leaves the block");
  const bool overlaps = view.layout.may_overlap_itself();
  if (overlaps && access != Access::read) fail("is written, but may reach one value by several indices");
  const bool timed = view.time && view.time->length > 1;
  return {.block = view.block,
          .type = block.type,
          .access = access,
          .layout = view.layout,
          .covers_block = !overlaps && view.layout.size() == block.size(),
          .timed = timed,
          .width = timed ? view.time->stride : 0};
}

Operand as_own_elements(Operand operand, std::int64_t block_size, int turns) {
  StridedAxes& axes = operand.layout.axes;
  const StridedAxis columns = axes.empty() || axes.back().length == 1 ? StridedAxis{1, 1} : axes.back();
  if (!axes.empty()) axes.pop_back();
  axes = merge_axes(axes);
  if (axes.empty()) axes.push_back({1, static_cast<int>(block_size)});
  axes.push_back(columns);

  if (operand.layout.has_rows()) {
    const StridedAxis rows = axes.front();
    const int width = operand.timed ? operand.width : rows.stride;
    // With time, a row must be a time step for each turn, and the view lie in the first of them.
    const bool lies_in_own_row = std::int64_t{rows.length} * rows.stride == block_size &&
                                 rows.stride == std::int64_t{width} * (operand.timed ? turns : 1) &&
                                 operand.offset() + columns.length <= width;
    const bool is_shared_row = rows.stride == 0 && !operand.timed;
    if (lies_in_own_row || is_shared_row) {
      operand.reach = lies_in_own_row ? Reach::own : Reach::column;
      operand.width = lies_in_own_row ? width : static_cast<int>(block_size);
      return operand;
    }
  }
  indexer_of(axes);  // what one executor cannot take is refused on all
  operand.is_strided = true;
  return operand;
}

void require_floats(const std::string& task, const std::vector<Operand>& operands, const std::vector<Block>& blocks) {
  for (const Operand& operand : operands) {
    if (operand.type == ElementType::f32) continue;
    throw std::logic_error(fmt::format("{}: '{}' is of f32, but {} holds {}", task, operand.name,
                                       blocks[operand.block].address, name_of(operand.type)));
  }
}

void require_apart(const std::string& task, const Operand& first, const Operand& second,
                   const std::vector<Block>& blocks) {
  if (first.block != second.block || (!first.writes() && !second.writes())) return;
  const StridedLayout& one = first.layout;
  const StridedLayout& other = second.layout;
  if (one.highest() < other.lowest() || other.highest() < one.lowest()) return;
  std::vector<bool> is_touched(one.highest() + 1);
  for (std::int64_t index = 0, end = one.size(); index < end; ++index)
    is_touched[one.offset + distance_of(one.axes, index)] = true;
  for (std::int64_t index = 0, end = other.size(); index < end; ++index) {
    if (const std::int64_t place = other.offset + distance_of(other.axes, index);
        place < std::ssize(is_touched) && is_touched[place]) {
      throw std::logic_error(fmt::format("{}: '{}' and '{}' share values of {}, and one of them is written", task,
                                         first.name, second.name, blocks[first.block].address));
    }
  }
}

Command as_element_kernel(const std::string& task, const MatrixProduct& product, const std::vector<Block>& blocks) {
  const auto along_rows = [&](const Operand& factor, int row_stride) {
    StridedAxes axes(factor.layout.axes.begin(), factor.layout.axes.end() - 2);
    axes.push_back({product.rows, row_stride});
    return indexer_of(axes);
  };
  const kernels::StridedProduct kernel{.row_of_a = along_rows(product.a, product.a.layout.axis(-2).stride),
                                       .matrix_of_b = along_rows(product.b, 0),
                                       .a_depth_stride = product.a.layout.axis(-1).stride,
                                       .b_depth_stride = product.b.layout.axis(-2).stride,
                                       .b_column_stride = product.b.layout.axis(-1).stride,
                                       .depth = product.depth};
  const auto as_table = [](Operand operand) {
    operand.reach = Reach::anywhere;
    return operand;
  };
  Command command{task,
                  product.batch * product.rows,
                  product.columns,
                  {as_table(product.a), as_table(product.b),
                   as_own_elements(as_table(product.result), blocks[product.result.block].size(), 0)},
                  Launch::of(kernel)};
  for (Operand& operand : command.operands) {
    const std::size_t field = &operand - command.operands.data();
    operand.position = command.launch()->kernel->fields[field].position;
  }
  return command;
}

}  // namespace ganglion
