#include "tasks/math/formula.hpp"

#include "kernels/layers/patches.hpp"
#include "kernels/math/broadcast.hpp"
#include "kernels/math/sums.hpp"

namespace ganglion::tasks {
namespace {

kernels::Axes axes_of(const BlockRef& block) {
  const auto length = [&](int axis) { return -axis <= block.rank() ? block.length(axis) : 1; };
  return {length(-4), length(-3), length(-2), length(-1)};
}

bool has_one_for_each_row(const BlockRef& input, const BlockRef& output) {
  return input.rank() == output.rank() && input.columns() == 1 && input.rows() == output.rows();
}

void add_transposed(Commands& commands, const BlockRef& from, const BlockRef& to, int rows) {
  commands.launch(kernels::SwapAxes{.input = from, .output = to, .rows = rows, .size = 1}, rows, to.size() / rows);
}

}  // namespace

bool Apply::passes_gradient(int argument) const {
  return arguments.at(argument).delta && function < kernels::Function::sign &&
         (function != kernels::Function::where || argument > 0);
}

void Apply::forward(Commands& commands) const {
  commands.launch(
      kernels::Apply{arguments[0].value, arguments[1].value, arguments[2].value, output.value, function, constants},
      output.value);
}

void Apply::backward(Commands& commands) const {
  for (int by = 0; by < std::ssize(arguments); ++by) {
    if (!passes_gradient(by)) continue;
    commands.launch(kernels::ApplyBackward{.a = arguments[0].value,
                                           .b = arguments[1].value,
                                           .output = output.value,
                                           .output_delta = output.delta,
                                           .argument_delta = arguments[by].delta,
                                           .function = function,
                                           .constants = constants,
                                           .by = by},
                    output.value);
  }
}

void Broadcast::forward(Commands& commands) const {
  const BlockRef& from = input.value;
  const BlockRef& to = output.value;
  if (from.type() != ElementType::f32)
    return commands.launch(kernels::BroadcastDoubles{from, to, axes_of(from), axes_of(to), to.columns()}, to);
  if (has_one_for_each_row(from, to)) return commands.launch(kernels::FillRow{from, to}, to);
  commands.launch(kernels::Broadcast{from, to, axes_of(from), axes_of(to), to.columns()}, to);
}

void Broadcast::backward(Commands& commands) const {
  if (!input.delta) return;
  if (has_one_for_each_row(input.value, output.value))
    return commands.launch(kernels::AddSum{output.delta, input.delta}, output.value);
  commands.launch(kernels::BroadcastBackward{output.delta, input.delta, axes_of(input.value), axes_of(output.value)},
                  input.value.size(), output.value.size() / input.value.size());
}

void Summarize::forward(Commands& commands) const {
  commands.launch(kernels::Summarize{input.value, output.value, summary}, output.value.size(),
                  input.value.size() / output.value.size());
}

void Summarize::backward(Commands& commands) const {
  if (!output.delta) return;
  commands.launch(kernels::SummarizeBackward{input.value, output.value, output.delta, input.delta, summary},
                  output.value.size(), input.value.size() / output.value.size());
}

void Transpose::forward(Commands& commands) const {
  commands.clear(output.value);
  add_transposed(commands, input.value, output.value, output.value.length(0));
}

void Transpose::backward(Commands& commands) const {
  if (input.delta) add_transposed(commands, output.delta, input.delta, input.value.length(0));
}

void Product::forward(Commands& commands) const {
  commands.gemm({left.value}, {right.value, transposed}, {output.value}, output.value.rows(), output.value.columns(),
                Access::write);
}

void Product::backward(Commands& commands) const {
  const int columns = output.value.columns();
  const int depth = left.value.columns();
  if (left.delta)
    commands.gemm({output.delta}, {right.value, !transposed}, {left.delta}, output.value.rows(), depth, Access::add);
  if (!right.delta) return;
  if (transposed) return commands.gemm({output.delta, true}, {left.value}, {right.delta}, columns, depth, Access::add);
  commands.gemm({left.value, true}, {output.delta}, {right.delta}, depth, columns, Access::add);
}

}  // namespace ganglion::tasks
