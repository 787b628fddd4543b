// The products of Commands. Each becomes the simplest command that does it: an outer product, one product, a batch of
// them, or as a last resort an element kernel that takes any strides.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/ir/commands.hpp"
#include "engine/ir/strided_operands.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion {
namespace {

TensorView view_of(const Matrix& matrix, int rows, int columns, bool transposed) {
  const int stored_rows = transposed ? columns : rows;
  const int stored_columns = transposed ? rows : columns;
  const int stride = matrix.stride > 0 ? matrix.stride : stored_columns;
  const std::int64_t end = matrix.offset + std::int64_t{stored_rows - 1} * stride + stored_columns;
  if (matrix.stride > 0 ? end > matrix.block.size() : end != matrix.block.size())
    throw std::logic_error("the sizes of a product do not agree");
  const bool whole = std::int64_t{rows} * columns == matrix.block.size();
  return {matrix.block.id(),
          StridedLayout::matrix(rows, columns, whole ? stored_columns : stride, transposed, matrix.offset)};
}

// Gives an axis of length 1, whose stride means nothing, the one that a BLAS wants. False if no BLAS takes the layout.
bool put_in_blas_form(StridedLayout& layout) {
  if (std::ranges::any_of(layout.batch_axes(), [](const StridedAxis& axis) { return axis.stride < 0; })) return false;
  const auto lay_along = [](StridedAxis& outer, StridedAxis& inner) {
    if ((inner.length > 1 && inner.stride != 1) || (outer.length > 1 && outer.stride < inner.length)) return false;
    inner.stride = 1;
    if (outer.length == 1) outer.stride = inner.length;
    return true;
  };
  StridedAxis& rows = layout.axes[layout.rank() - 2];
  StridedAxis& columns = layout.axes.back();
  return lay_along(rows, columns) || lay_along(columns, rows);
}

// Drops the batch axes of length 1, and joins neighbours where all three operands allow it. So an axis along which only
// `a` and the result change usually becomes more rows of a single product.
void merge_batch_axes(StridedLayout& a, StridedLayout& b, StridedLayout& result) {
  const auto joins_next = [](const StridedLayout& layout, int axis) {
    return merge_axes(std::span(layout.axes).subspan(axis, 2)).size() < 2;
  };
  const auto join_next = [](StridedLayout& layout, int axis) {
    const StridedAxes merged = merge_axes(std::span(layout.axes).subspan(axis, 2));
    if (!merged.empty()) layout.axes[axis + 1] = merged.front();
    layout.axes.erase(layout.axes.begin() + axis);
  };
  for (int axis = result.rank() - 3; axis >= 0; --axis) {
    const bool is_before_rows = axis == result.rank() - 3;
    const bool suits_b = is_before_rows ? b.axes[axis].stride == 0 || b.axes[axis].length == 1 : joins_next(b, axis);
    if (!suits_b || !joins_next(a, axis) || !joins_next(result, axis)) continue;
    join_next(a, axis);
    join_next(result, axis);
    if (is_before_rows) {
      b.axes.erase(b.axes.begin() + axis);
    } else {
      join_next(b, axis);
    }
  }
}

}  // namespace

void Commands::gemm(const Matrix& a, const Matrix& b, const Matrix& result, int rows, int columns, Access access,
                    int depth) {
  if (depth == 0) depth = a.block.size() / rows;
  const bool transpose_a = a.transposed && (rows > 1 || a.block.size() > depth);
  append_product(view_of(a, rows, depth, transpose_a), view_of(b, depth, columns, b.transposed),
                 view_of(result, rows, columns, false), access);
}

void Commands::product(TensorView a, TensorView b, TensorView result, Access access) {
  const Shape shape = result.shape();
  const auto fail = [&] {
    throw std::logic_error(fmt::format("{}: the product of {} and {} is not {}", task_, shape_text(a.shape()),
                                       shape_text(b.shape()), shape_text(shape)));
  };
  if (std::min({a.layout.rank(), b.layout.rank(), result.layout.rank()}) < 2) fail();
  const int rows = result.layout.axis(-2).length;
  const int columns = result.layout.axis(-1).length;
  const int depth = a.layout.axis(-1).length;
  if (a.layout.axis(-2).length != rows || b.layout.axis(-2).length != depth || b.layout.axis(-1).length != columns)
    fail();
  const auto batch_of = [&](int height, int width) {
    Shape whole(shape.begin(), shape.end() - 2);
    whole.insert(whole.end(), {height, width});
    return whole;
  };
  a = a.broadcast_to(batch_of(rows, depth));
  b = b.broadcast_to(batch_of(depth, columns));
  for (const TensorView* view : {&a, &b, &result}) remember(*view);

  // The transposed result is the product of the transposed factors, in the other order.
  if (columns > 1 && result.layout.axis(-1).stride != 1 && result.layout.axis(-2).stride == 1) {
    a = std::exchange(b, a.transposed()).transposed();
    result = result.transposed();
  }
  merge_batch_axes(a.layout, b.layout, result.layout);
  if (put_in_blas_form(a.layout) && put_in_blas_form(b.layout) && put_in_blas_form(result.layout) &&
      !result.layout.is_transposed())
    return append_product(a, b, result, access);
  program_.push_back(as_element_kernel(task_, checked_product(a, b, result, access).product(), blocks_));
}

Command Commands::checked_product(const TensorView& a, const TensorView& b, const TensorView& result,
                                  Access access) const {
  if (access != Access::write && access != Access::add)
    throw std::logic_error(task_ + ": a product is either written or added");
  Command command =
      make_product(task_, operand_of(task_, a, Access::read, blocks_), operand_of(task_, b, Access::read, blocks_),
                   operand_of(task_, result, access, blocks_));
  require_floats(task_, command.operands, blocks_);
  const MatrixProduct product = command.product();
  require_apart(task_, product.a, product.result, blocks_);
  require_apart(task_, product.b, product.result, blocks_);
  return command;
}

void Commands::append_product(const TensorView& a, const TensorView& b, const TensorView& result, Access access) {
  Command command = checked_product(a, b, result, access);
  const MatrixProduct product = command.product();
  if (command.is_batched_product()) {
    as_element_kernel(task_, product, blocks_);  // what one executor cannot take is refused on all
    program_.push_back(std::move(command));
    return;
  }
  if (product.depth == 1 && std::ranges::all_of(command.operands, &Operand::covers_block)) {
    const auto ref = [&](const TensorView& view) { return BlockRef(view.block, blocks_[view.block]); };
    launch(kernels::OuterProduct{.left = ref(a), .right = ref(b), .result = ref(result)}, product.rows,
           product.columns);
    program_.back().operands.back().access = access;
    return;
  }
  for (Operand& operand : command.operands) {
    const bool is_transposed = operand.layout.is_transposed();
    if (!operand.timed) operand.width = operand.layout.axis(is_transposed ? -2 : -1).length;
    if (operand.covers_block && !is_transposed && &operand != &product.b) operand.reach = Reach::own;
  }
  program_.push_back(std::move(command));
}

}  // namespace ganglion
