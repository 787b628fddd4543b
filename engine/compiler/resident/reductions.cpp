// A product with a vector, a sum along rows and a sum along columns are one thing here: a Reduce, whose threads share
// its matrix as an element command's would. So a matrix can stay in registers while it is multiplied from either side,
// reduced and changed.
#include <algorithm>

#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "engine/ir/patterns.hpp"
#include "engine/ir/strided_operands.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion::resident {
namespace {

// Below these, shared memory is quick enough, and a Reduce may cost a barrier more.
constexpr std::int64_t least_reduced_values = 256;
constexpr std::int64_t least_values_across_rows = 4096;
constexpr std::int64_t least_values_of_a_copy = 512;

// Several thread blocks take the rows of a small batch one by one, since they can share out no other product.
constexpr int largest_small_batch = 8;
constexpr std::int64_t least_values_for_a_batch = 1 << 15;

struct Line {
  const Operand& operand;
  int offset;
  int stride;
};

class ReductionFinder {
 public:
  explicit ReductionFinder(Draft& draft) : residence_(draft.residence), changing_(written_blocks(draft.program)) {
    changing_.merge(moving_blocks(draft));
  }

  void rewrite(Command command, Program& program) {
    if (command.is_product() && rewrite_product(command, program)) return;
    if (reduce_rows_first(command, program)) return;
    if (const auto parts = as_row_reduction(command); parts && command.work() >= least_reduced_values) {
      const Operand& terms = parts->source;
      return program.push_back(reduce(command.task, {parts->reducer, false}, terms.block,
                                      affine(terms.offset(), command.rows, terms.stride(), command.columns, 1),
                                      {parts->target, parts->target.offset(), parts->target.stride()}, std::nullopt));
    }
    if (const auto parts = as_middle_sum(command);
        parts && command.rows == 1 && parts->source.layout.size() >= least_reduced_values) {
      const auto count = static_cast<int>(parts->source.layout.size() / command.columns);
      return program.push_back(reduce(command.task, {Reducer::sum, true}, parts->source.block,
                                      affine(parts->source.offset(), count, command.columns, command.columns, 1),
                                      {parts->target, parts->target.offset(), 1}, std::nullopt));
    }
    program.push_back(std::move(command));
  }

 private:
  // The sum or the maximum of a whole matrix is that of its rows' results, which leaves the matrix where it is.
  bool reduce_rows_first(const Command& command, Program& program) {
    const auto parts = as_row_reduction(command);
    if (!parts || parts->reducer == Reducer::argmax || command.rows > 1 || !parts->source.covers_block) return false;
    const BlockRef matrix(parts->source.block, residence_.blocks[parts->source.block]);
    if (matrix.size() < least_values_across_rows || matrix.rows() == 1 || matrix.columns() == 1) return false;
    const BlockId line =
        residence_.add_block({.address = residence_.blocks[matrix.id()].address + " (rows)", .shape = {matrix.rows()}});
    changing_.insert(line);
    const Operand results{.block = line, .access = Access::write};
    program.push_back(reduce(command.task, {parts->reducer, false}, matrix.id(),
                             StridedLayout::dense({matrix.rows(), matrix.columns()}), {results, 0, 1}, std::nullopt));
    program.push_back(reduce(command.task, {parts->reducer, false}, line, StridedLayout::dense({1, matrix.rows()}),
                             {parts->target, parts->target.offset(), 1}, std::nullopt));
    return true;
  }

  bool rewrite_product(const Command& command, Program& program) {
    const MatrixProduct product = command.product();
    const std::int64_t of_a = product.a.layout.size();
    const std::int64_t of_b = product.b.layout.size();
    const std::int64_t of_result = product.result.layout.size();
    const bool is_large = residence_.thread_blocks > 1 && std::max({of_a, of_b, of_result}) >= least_values_for_a_batch;
    if (is_large && product.depth <= largest_small_batch && of_result > std::max(of_a, of_b)) {
      program.push_back(as_element_kernel(command.task, product, residence_.blocks));
      return true;
    }
    // With the matrix on the left it is the transposed product.
    const bool is_left = product.columns < product.rows;
    const int batch = is_left ? product.columns : product.rows;
    const Operand& matrix = is_left ? product.a : product.b;
    const Operand& vector = is_left ? product.b : product.a;
    const int along = is_left ? 0 : 1;  // the axis of the results
    StridedLayout terms = matrix.layout;
    if (!is_left) std::ranges::reverse(terms.axes);
    const bool of_columns = terms.axis(0).length > 1 && terms.axis(1).stride != 1;
    const std::int64_t least = changing_.contains(matrix.block) ? least_values_across_rows : least_values_of_a_copy;
    if (batch > (is_large ? largest_small_batch : 1) || (of_columns && terms.size() < least)) return false;
    if (of_columns) std::ranges::reverse(terms.axes);
    const auto line = [](const Operand& operand, int index, int axis) {
      const StridedAxes& axes = operand.layout.axes;
      return Line{operand, operand.offset() + index * axes[1 - axis].stride, axes[axis].stride};
    };
    for (int index = 0; index < batch; ++index) {
      program.push_back(reduce(command.task, {Reducer::sum, of_columns}, matrix.block, terms,
                               line(product.result, index, along), line(vector, index, along)));
    }
    return true;
  }

  Command reduce(const std::string& task, Reduce action, BlockId matrix, StridedLayout layout, const Line& result,
                 const std::optional<Line>& factors) {
    Operand terms = element_operand(matrix, layout, Access::read, residence_.blocks);
    const bool is_whole = terms.reach == Reach::own && terms.covers_block;
    if (!changing_.contains(matrix) && (action.of_columns || !is_whole)) {
      if (std::exchange(action.of_columns, false)) std::ranges::reverse(layout.axes);
      terms = own_copy(matrix, layout);
    }
    const int rows = layout.axis(0).length;
    const int columns = layout.axis(1).length;
    const auto spread = [&](const Line& line, bool along_rows) {
      return Operand{
          .block = line.operand.block,
          .access = line.operand.access,
          .layout = affine(line.offset, rows, along_rows ? line.stride : 0, columns, along_rows ? 0 : line.stride),
          .is_strided = true,
          .covers_block = (along_rows ? rows : columns) == residence_.blocks[line.operand.block].size()};
    };
    Command command{task, rows, columns, {terms, spread(result, !action.of_columns)}, action};
    if (factors) command.operands.push_back(spread(*factors, action.of_columns));
    return command;
  }

  // A matrix that never changes is loaded once for each way in which it is used, with each result's terms in a row.
  Operand own_copy(BlockId matrix, const StridedLayout& layout) {
    auto copy = std::ranges::find_if(
        copies_, [&](const auto& known) { return known.matrix == matrix && known.layout == layout; });
    if (copy == copies_.end()) {
      const BlockId block = residence_.add_block(residence_.blocks[matrix], residence_.origins[matrix]);
      copy = copies_.insert(copy, {matrix, layout, block});
    }
    return {.block = copy->block, .reach = Reach::own, .layout = layout, .is_strided = true, .covers_block = true};
  }

  struct Copy {
    BlockId matrix;
    StridedLayout layout;
    BlockId block;
  };

  Residence& residence_;
  BlockSet changing_;
  std::vector<Copy> copies_;
};

}  // namespace

void find_reductions(Draft& draft) {
  if (draft.residence.threads == 1) return;
  ReductionFinder finder(draft);
  rewrite_commands(draft.program,
                   [&](Command command, Program& program) { finder.rewrite(std::move(command), program); });
}

}  // namespace ganglion::resident
