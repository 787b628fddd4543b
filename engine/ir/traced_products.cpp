// A batch of small matrices, or of vectors times matrices, does too little with each value to repay a microkernel's
// start. As a trace it runs in one loop with the commands around it.
#include <utility>

#include "engine/ir/trace.hpp"

namespace ganglion::tracing {
namespace {

constexpr std::int64_t most_work_of_matrices = 512;
constexpr std::int64_t most_work_of_vectors = 1 << 16;

// The strides of an operand along the three loops of a product.
struct Walk {
  const Operand* operand;
  int row;
  int depth;
  int column;
};

struct Loop {
  int length;
  int Walk::*stride;
};

// The last of the loops is the columns.
Stream stream_of(const Walk& walk, const std::vector<Loop>& loops, bool is_total = false) {
  const std::span<const StridedAxis> batch = walk.operand->layout.batch_axes();
  StridedAxes rows(batch.begin(), batch.end());
  for (const Loop& loop : std::span(loops).first(loops.size() - 1)) rows.push_back({loop.length, walk.*loop.stride});
  return {walk.operand, merge_axes(rows), loops.back().length == 1 ? 0 : walk.*loops.back().stride, is_total};
}

Trace trace_over(int batch, const std::vector<Loop>& loops) {
  Trace trace{batch, loops.back().length};
  for (const Loop& loop : std::span(loops).first(loops.size() - 1)) trace.rows *= loop.length;
  return trace;
}

}  // namespace

bool is_light_batch(const Command& command) {
  if (!command.is_batched_product()) return false;
  const MatrixProduct product = command.product();
  const bool has_vector = product.rows == 1 || product.columns == 1 || product.depth == 1;
  return command.work() / product.batch <= (has_vector ? most_work_of_vectors : most_work_of_matrices) &&
         command.work() <= largest_block && product.depth <= longest_reduced_row;
}

std::vector<Trace> traces_of_light_batch(const MatrixProduct& product) {
  Walk a{&product.a, product.a.layout.axis(-2).stride, product.a.layout.axis(-1).stride, 0};
  Walk b{&product.b, 0, product.b.layout.axis(-2).stride, product.b.layout.axis(-1).stride};
  Walk c{&product.result, product.result.layout.axis(-2).stride, 0, 1};
  Loop rows{product.rows, &Walk::row};
  Loop columns{product.columns, &Walk::column};
  const Loop depth{product.depth, &Walk::depth};
  if (columns.length == 1) {
    std::swap(a, b);
    std::swap(rows, columns);
  }
  const bool adds = product.result.reads();
  const bool takes_dots = depth.length > 1 && (columns.length == 1 || b.*columns.stride != 1);
  if (takes_dots && adds) return {};

  const std::vector<Loop> loops = takes_dots ? std::vector{rows, columns, depth} : std::vector{rows, depth, columns};
  Trace trace = trace_over(product.batch, loops);
  trace.streams = {stream_of(a, loops), stream_of(b, loops), stream_of(c, loops, depth.length > 1)};
  trace.instructions = {{.opcode = Opcode::load, .immediate = 0}, {.opcode = Opcode::load, .immediate = 1}};
  const auto append = [&](std::initializer_list<Instruction> more) {
    trace.instructions.insert(trace.instructions.end(), more);
  };
  if (takes_dots || (depth.length == 1 && !adds)) {
    append({{Opcode::multiply, {0, 1, -1}}, {takes_dots ? Opcode::store_sum : Opcode::store, {2, -1, -1}, 2}});
    return {std::move(trace)};
  }
  append(
      {{.opcode = Opcode::load, .immediate = 2}, {Opcode::multiply_add, {0, 1, 2}}, {Opcode::store, {3, -1, -1}, 2}});
  if (adds) return {std::move(trace)};
  Trace clearing = trace_over(product.batch, {rows, columns});
  clearing.streams = {stream_of(c, {rows, columns})};
  clearing.instructions = {{Opcode::constant}, {Opcode::store, {0, -1, -1}}};
  return {std::move(clearing), std::move(trace)};
}

}  // namespace ganglion::tracing
