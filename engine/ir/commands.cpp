#include "engine/ir/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "kernels/core/basic.hpp"

namespace ganglion {
namespace {

// `rows` and `columns` are as it is stored.
Operand matrix_operand(const Matrix& matrix, Access access, int rows, int columns, bool by_own_row) {
  const int stride = matrix.stride > 0 ? matrix.stride : columns;
  const std::int64_t end = matrix.offset + std::int64_t{rows - 1} * stride + columns;
  if (matrix.stride > 0 ? end > matrix.block.size() : end != matrix.block.size()) {
    throw std::logic_error("the sizes of a product do not agree");
  }
  const bool whole = std::int64_t{rows} * columns == matrix.block.size();
  return {.block = matrix.block.id(),
          .access = access,
          .reach = whole && by_own_row ? Reach::own : Reach::anywhere,
          .offset = matrix.offset,
          .stride = whole ? columns : stride,
          .covers_block = whole,
          .width = columns};
}

}  // namespace

bool Command::is_clear() const { return launch() != nullptr && launch()->kernel == &kernel_info<kernels::Clear>(); }

void Commands::launch(const KernelInfo& kernel, std::span<const std::byte> arguments, int rows, int columns) {
  Command command{task_, rows, columns, {}, Launch{&kernel, {arguments.begin(), arguments.end()}}};
  for (const Field& field : kernel.fields) {
    if (!field.is_view) continue;
    AnyView view{};
    std::memcpy(&view, &arguments[field.position], sizeof view);
    if (view.data == nullptr) continue;
    const auto block = static_cast<BlockId>(std::bit_cast<std::intptr_t>(view.data) - 1);
    const std::int64_t size = blocks_.at(block).size();
    Operand operand{block, field.access, field.reach, view.stride, 0, false, field.position};
    if (field.reach == Reach::column) operand.width = static_cast<int>(size);
    if (field.reach == Reach::own) {
      operand.timed = view.overwrite != 0 && steps_ > 1;
      operand.stride = static_cast<int>(size / rows);
      operand.width = operand.stride / (operand.timed ? steps_ : 1);
      const int touched = kernel.by_row ? operand.width : columns;
      if (size % rows != 0 || operand.offset + touched > operand.width) {
        throw std::logic_error(fmt::format("{}: {} over {} x {} does not fit {}", task_, kernel.name, rows, columns,
                                           blocks_[block].address));
      }
      operand.covers_block = touched == operand.stride;
    }
    command.operands.push_back(operand);
  }
  program_.push_back(std::move(command));
}

void Commands::gemm(const Matrix& a, const Matrix& b, const Matrix& result, int rows, int columns, Access access,
                    int depth) {
  if (depth == 0) depth = a.block.size() / rows;
  const bool transpose_a = a.transposed && (rows > 1 || a.block.size() > depth);
  const std::vector<Operand> operands{
      matrix_operand(a, Access::read, transpose_a ? depth : rows, transpose_a ? rows : depth, !transpose_a),
      matrix_operand(b, Access::read, b.transposed ? columns : depth, b.transposed ? depth : columns, false),
      matrix_operand(result, access, rows, columns, true)};
  if (depth == 1 && std::ranges::all_of(operands, &Operand::covers_block)) {
    launch(kernels::OuterProduct{.left = a.block, .right = b.block, .result = result.block}, rows, columns);
    program_.back().operands.back().access = access;
    return;
  }
  program_.push_back({task_, rows, columns, operands, Gemm{depth, transpose_a, b.transposed}});
}

void Commands::convolve(const Convolution& shape, const BlockRef& images, const BlockRef& weights, const BlockRef& maps,
                        int result) {
  std::vector<Operand> operands;
  for (const BlockRef* block : {&images, &weights, &maps})
    operands.push_back({.block = block->id(), .covers_block = true});
  operands.at(result).access = Access::add;
  program_.push_back({task_, shape.batch, shape.filters, operands, Convolve{shape}});
}

void Commands::host(const std::vector<BlockRef>& inputs, const std::vector<BlockRef>& outputs,
                    std::function<void(std::span<Array>)> function) {
  Command command{task_, 1, 1, {}, Host{std::move(function)}};
  for (const BlockRef& input : inputs) command.operands.push_back({.block = input.id()});
  for (const BlockRef& output : outputs)
    command.operands.push_back({.block = output.id(), .access = Access::write, .covers_block = true});
  program_.push_back(std::move(command));
}

void Commands::sum_over_ranks(Ranks& ranks, const std::vector<BlockRef>& blocks) {
  Command command{task_, 1, 1, {}, Host{{}, &ranks}};
  for (const BlockRef& block : blocks)
    command.operands.push_back({.block = block.id(), .access = Access::update, .covers_block = true});
  program_.push_back(std::move(command));
}

void Commands::clear(const BlockRef& block) { launch(kernels::Clear{.output = block}, block); }

void Commands::copy(const BlockRef& from, const BlockRef& to, int rows, int columns) {
  launch(kernels::Copy{.input = from, .output = to}, rows, columns);
}

void Commands::repeat(int steps, bool reverse, const std::function<void(Commands&)>& body) {
  if (steps == 1) return body(*this);
  Repeat repeat{steps, reverse, {}, {}};
  Commands inner(blocks_, repeat.body, task_, context_);
  inner.steps_ = steps;
  body(inner);
  for (const Command& command : repeat.body) {
    for (const Operand& operand : command.operands) {
      if (operand.timed) repeat.shifts[operand.block] = operand.width;
    }
  }
  program_.push_back(make_repeat(task_, std::move(repeat)));
}

}  // namespace ganglion
