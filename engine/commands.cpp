#include "engine/commands.hpp"

#include <fmt/core.h>

#include "kernels/core/basic.hpp"

namespace ganglion {

bool Command::is_clear() const { return launch() != nullptr && launch()->kernel == &kernel_info<kernels::Clear>(); }

void Commands::launch(const KernelInfo& kernel, std::span<const std::byte> arguments, int rows, int columns) {
  Command command{task_, rows, columns, {}, Launch{&kernel, {arguments.begin(), arguments.end()}}};
  for (const Field& field : kernel.fields) {
    if (!field.is_view) continue;
    AnyView view{};
    std::memcpy(&view, &arguments[field.position], sizeof view);
    if (view.data == nullptr) continue;
    const auto block = static_cast<BlockId>(std::bit_cast<std::intptr_t>(view.data) - 1);
    Operand operand{block, field.access, field.reach, view.stride, 0, false, field.position};
    if (field.reach == Reach::own) {
      const std::int64_t size = blocks_.at(block).size();
      operand.stride = static_cast<int>(size / rows);
      const int width = kernel.by_row ? operand.stride : columns;
      if (size % rows != 0 || operand.offset + width > operand.stride) {
        throw std::logic_error(fmt::format("{}: {} over {} x {} does not fit {}", task_, kernel.name, rows, columns,
                                           blocks_[block].address));
      }
      operand.covers_block = width == operand.stride;
    }
    command.operands.push_back(operand);
  }
  program_.push_back(std::move(command));
}

void Commands::gemm(const Matrix& a, const Matrix& b, const BlockRef& result, int rows, int columns, Access access) {
  const int depth = a.block.size() / rows;
  if (a.block.size() % rows != 0 || b.block.size() != depth * columns || result.size() != rows * columns) {
    throw std::logic_error(fmt::format("{}: the sizes of a product do not agree", task_));
  }
  if (depth == 1) {
    launch(kernels::OuterProduct{.left = a.block, .right = b.block, .result = result}, rows, columns);
    program_.back().operands.back().access = access;
    return;
  }
  const bool transpose_a = a.transposed && rows > 1;
  program_.push_back(
      {task_,
       rows,
       columns,
       {{a.block.id(), Access::read, transpose_a ? Reach::anywhere : Reach::own, 0, transpose_a ? rows : depth, true},
        {b.block.id(), Access::read, Reach::anywhere, 0, b.transposed ? depth : columns, true},
        {result.id(), access, Reach::own, 0, columns, true}},
       Gemm{depth, transpose_a, b.transposed}});
}

void Commands::clear(const BlockRef& block) { launch(kernels::Clear{.output = block}, block); }

void Commands::copy(const BlockRef& from, const BlockRef& to, int rows, int columns) {
  launch(kernels::Copy{.input = from, .output = to}, rows, columns);
}

}  // namespace ganglion
