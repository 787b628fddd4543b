#include "tasks/equations/operations.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "kernels/equations/apply_live.hpp"
#include "kernels/equations/indexing.hpp"
#include "kernels/math/broadcast.hpp"
#include "kernels/math/elementwise_double.hpp"
#include "kernels/math/join.hpp"
#include "kernels/math/reduce.hpp"
#include "tasks/data/random.hpp"
#include "tasks/launch.hpp"
#include "tasks/layers/embedding.hpp"

namespace ganglion::equations {
namespace {

constexpr int widest_filled_row = 4096;  // the widest that the compiler fuses row by row
constexpr int most_narrow_rows = 8192;   // on a GPU each takes a whole thread block
constexpr int longest_serial_sum = 64;   // beyond it, a team for each sum wins back the copy that it needs

using Views = std::array<std::optional<TensorView>, 3>;

template <class T>
kernels::In<T> view_or_none(Commands& commands, const std::optional<TensorView>& values) {
  return values ? commands.view(*values) : kernels::In<T>{};
}

template <class Kernel>
void add_launch(Steps& steps, const Kernel& kernel, int rows, int columns) {
  steps.emplace_back([=](Commands& commands) { commands.launch(kernel, rows, columns); });
}

// The axis of a sequence's block that holds this axis of the term.
int stored_axis(int axis, bool has_time) { return has_time && axis > 0 ? axis + 1 : axis; }

int size_of_axes(const TensorView& view, int first, int end) {
  const Shape shape = view.shape();
  return static_cast<int>(element_count({shape.begin() + first, shape.begin() + end}));
}

// The lines of an image are short, so a launch takes each image as one row, if all of its operands allow that.
TensorView with_images_as_rows(const TensorView& out, const Located& result, Views& in) {
  const int rank = out.layout.rank();
  if (rank - (result.has_time ? 1 : 0) < 4) return out;
  const Shape shape{size_of_axes(out, 0, rank - 3), size_of_axes(out, rank - 3, rank)};
  const auto allows = [&](const std::optional<TensorView>& view) { return !view || view->seen_as(shape); };
  if (!allows(out) || !std::ranges::all_of(in, allows)) return out;
  for (std::optional<TensorView>& view : in) {
    if (view) view = view->reshaped(shape);
  }
  return out.reshaped(shape);
}

}  // namespace

void Operations::compute(const Term& term, const std::vector<Argument>& arguments, Located& result) {
  const auto input = [&](int index) { return *arguments.at(index).place; };
  switch (term.op) {
    case Op::uniform:
    case Op::normal: return draw(term, result);
    case Op::assemble: return assemble(term, arguments, result);
    case Op::sum:
    case Op::amax:
    case Op::argmax: return reduce(term, input(0), result);
    case Op::product: return multiply(term, input(0), input(1), result, Access::write);
    case Op::cumsum: return cumsum(term, input(0), result);
    case Op::take: return take(input(0), input(1), result);
    case Op::scatter_add: return scatter_add(term, input(0), input(1), result);
    case Op::apply: break;
    default: throw std::logic_error("a variable of equations has no block");
  }
  const auto has_doubles = [](const Argument& argument) { return argument.place && argument.place->doubles; };
  if (!term.from_data && kernels::has_double_form(term.function) && std::ranges::any_of(arguments, has_doubles))
    return apply_in_double(term, arguments, result);
  apply(term, arguments, result);
}

// In the order of the result's block, so that a launch over that block sees its own rows.
TensorView Operations::aligned(const Located& values, const Located& result) const {
  return result.has_time ? values.as_sequence(storage_.time_steps()) : values.view;
}

// A value for each row, such as a softmax's sum, is spread along its row by a kernel that fuses with the rest of the
// row.
TensorView Operations::element_operand(TensorView view) {
  if (view.layout.rank() == 0) return view;
  const StridedAxis columns = view.layout.axis(-1);
  const BlockRef column = storage_.whole_block(view.at(-1, 0));
  if (columns.stride != 0 || columns.length == 1 || columns.length > widest_filled_row || !column) return view;
  if (columns.length < kernels::block_threads && column.size() > most_narrow_rows) return view;
  const BlockRef filled = storage_.add_scratch(view.shape());
  add_launch(steps_, kernels::FillRow{column, filled}, column.size(), columns.length);
  return filled;
}

void Operations::apply(const Term& term, const std::vector<Argument>& arguments, const Located& result) {
  Views in;
  std::array<float, 3> numbers{};
  std::array<BlockRef, 3> live;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].place) in.at(i) = aligned(*arguments[i].place, result);
    if (arguments[i].live >= 0) live.at(i) = storage_.live_number(arguments[i].live, arguments[i].number);
    if (arguments[i].live < 0) numbers.at(i) = static_cast<float>(arguments[i].number);
  }
  const TensorView out = with_images_as_rows(aligned(result, result), result, in);
  for (std::optional<TensorView>& view : in) {
    if (view) view = element_operand(*view);
  }
  steps_.emplace_back([in, numbers, live, function = term.function, out](Commands& commands) {
    if (function == Function::poisson) {
      return commands.launch(kernels::CountPoisson{view_or_none<float>(commands, in[0]), live[0], commands.view(*in[1]),
                                                   commands.view(out), numbers[0]},
                             out.shape());
    }
    const kernels::Apply fixed{view_or_none<float>(commands, in[0]),
                               view_or_none<float>(commands, in[1]),
                               view_or_none<float>(commands, in[2]),
                               commands.view(out),
                               function,
                               {numbers[0], numbers[1], numbers[2]}};
    if (!live[0] && !live[1] && !live[2]) return commands.launch(fixed, out.shape());
    commands.launch(kernels::ApplyLive{fixed.a, fixed.b, fixed.c, live[0], live[1], live[2], fixed.output, function,
                                       fixed.constants},
                    out.shape());
  });
}

// A float counts only to 2^24, so what follows from `step` alone stays in double precision.
void Operations::apply_in_double(const Term& term, const std::vector<Argument>& arguments, Located& result) {
  Views floats;
  Views doubles;
  std::array<kernels::DoubleArgument, 3> numbers{};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<Located>& place = arguments[i].place;
    if (place && place->doubles) doubles.at(i) = TensorView(*place->doubles, place->view.layout);
    if (place && !place->doubles) floats.at(i) = place->view;
    if (arguments[i].live < 0) {
      numbers.at(i) = kernels::DoubleArgument::of(arguments[i].number);
      continue;
    }
    Array bits = Array::zeros(ElementType::i64, {1});
    bits.values<std::int64_t>()[0] = kernels::bits_of(arguments[i].number);
    const BlockRef block = storage_.add_constant(std::move(bits));
    doubles.at(i) = TensorView(block.reshaped(Shape(term.shape.size(), 1))).broadcast_to(term.shape);
  }
  result.doubles = storage_.add_scratch(term.shape, ElementType::i64).id();
  steps_.emplace_back([floats, doubles, numbers, function = term.function, result](Commands& commands) {
    using kernels::Long;
    commands.launch(
        kernels::ApplyDouble{view_or_none<Long>(commands, doubles[0]), view_or_none<Long>(commands, doubles[1]),
                             view_or_none<Long>(commands, doubles[2]), view_or_none<float>(commands, floats[0]),
                             view_or_none<float>(commands, floats[1]), view_or_none<float>(commands, floats[2]),
                             commands.view(result.view), commands.view({*result.doubles, result.view.layout}), function,
                             numbers[0], numbers[1], numbers[2]},
        result.view.shape());
  });
}

void Operations::assign(const Located& from, const Located& result, Access access) {
  Views views{aligned(from, result)};
  const TensorView out = with_images_as_rows(aligned(result, result), result, views);
  steps_.emplace_back([in = *views[0], out, access](Commands& commands) {
    if (access == Access::write) return commands.copy(in, out);
    commands.launch(kernels::Accumulate{commands.view(in), commands.view(out)}, out.shape());
  });
}

void Operations::assemble(const Term& term, const std::vector<Argument>& arguments, const Located& result) {
  const int axis = term.parameters[0];
  std::vector<Located> parts;
  std::vector<int> covered(term.shape[axis]);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Located& piece = *arguments[i].place;
    const int count = piece.view.layout.axis(axis + (piece.has_time ? 1 : 0)).length;
    const int first = term.parameters[1 + 2 * i];
    const int step = term.parameters[2 + 2 * i];
    parts.push_back({result.view.sliced(axis + (result.has_time ? 1 : 0), first, count, step), result.has_time});
    for (int index = 0; index < count; ++index) ++covered[first + index * step];
  }
  const bool tiles = std::ranges::all_of(covered, [](int count) { return count == 1; });
  // A block that is only written piece by piece counts as lasting, and is then filled even if nothing reads it.
  constexpr std::size_t few_pieces = 4;
  if (!tiles || parts.size() > few_pieces)
    steps_.emplace_back([block = storage_.block(result.view.block)](Commands& each) { each.clear(block); });
  for (std::size_t i = 0; i < parts.size(); ++i)
    assign(*arguments[i].place, parts[i], tiles ? Access::write : Access::add);
}

void Operations::reduce(const Term& term, const Located& input, const Located& result) {
  TensorView view = aligned(input, input);
  std::vector<int> axes;
  for (const int axis : term.parameters) axes.push_back(stored_axis(axis, input.has_time));
  if (term.sums_time) axes.push_back(std::min(1, view.layout.rank() - 1));
  const auto [first, last] = std::ranges::minmax(axes);
  const BlockRef out = storage_.block(result.view.block);
  const auto count = static_cast<int>(view.layout.size() / out.size());
  const int inner = size_of_axes(view, last + 1, view.layout.rank());
  const bool sums_middle = term.op == Op::sum && inner > 1 && size_of_axes(view, first, last + 1) == count;
  if (sums_middle && term.is_gradient && out.size() == inner) {
    const Matrix terms{storage_.dense(view, steps_)};
    steps_.emplace_back([ones = storage_.ones(count), terms, out, inner](Commands& commands) {
      commands.gemm({ones}, terms, {out}, 1, inner, Access::write);
    });
  } else if (sums_middle && count <= longest_serial_sum) {
    const kernels::SumMiddleAxis kernel{storage_.dense(view, steps_), out, count, inner};
    add_launch(steps_, kernel, out.size() / inner, inner);
  } else {
    StridedAxes kept;
    StridedAxes reduced;
    for (int axis = 0; axis < view.layout.rank(); ++axis)
      (std::ranges::count(axes, axis) > 0 ? reduced : kept).push_back(view.layout.axes[axis]);
    kept.insert(kept.end(), reduced.begin(), reduced.end());
    view.layout.axes = kept;
    using enum kernels::Reduction;
    const kernels::ReduceRows kernel{storage_.dense(view, steps_), out,
                                     term.op == Op::sum    ? sum
                                     : term.op == Op::amax ? max
                                                           : argmax};
    add_launch(steps_, kernel, out.size(), count);
  }
}

// [time, rows, columns] as [rows × time, columns].
TensorView Operations::with_time_in_rows(const Located& matrix) {
  const TensorView view = matrix.as_sequence(storage_.time_steps());
  const Shape shape{size_of_axes(view, 0, 2), view.layout.axis(-1).length};
  const std::optional<TensorView> flat = view.seen_as(shape);
  return flat ? *flat : TensorView(storage_.dense(view, steps_).reshaped(shape));
}

void Operations::multiply(const Term& term, const Located& a, const Located& b, const Located& result, Access access) {
  std::array views{a.view, b.view, result.view};
  if (term.sums_time) {
    views[0] = with_time_in_rows({a.view.transposed(), true}).transposed();
    views[1] = with_time_in_rows(b);
  } else if (result.has_time && term.shape.size() > 2) {
    views = {aligned(a, result), aligned(b, result), aligned(result, result)};
  } else if (result.has_time && !b.has_time) {
    // The time steps become more rows of one product.
    views = {aligned(a, result), b.view, aligned(result, result)};
  }
  steps_.emplace_back([views, access](Commands& commands) { commands.product(views[0], views[1], views[2], access); });
}

void Operations::cumsum(const Term& term, const Located& input, const Located& result) {
  const TensorView view = aligned(input, result);
  const int axis = stored_axis(term.parameters[0], result.has_time);
  const int inner = size_of_axes(view, axis + 1, view.layout.rank());
  const kernels::CumulativeSum kernel{storage_.dense(view, steps_), storage_.block(result.view.block),
                                      view.layout.axis(axis).length, inner};
  add_launch(steps_, kernel, size_of_axes(view, 0, axis), inner);
}

void Operations::take(const Located& table, const Located& indices, const Located& result) {
  const TensorView rows = aligned(table, table);
  const BlockRef out = storage_.block(result.view.block);
  const int columns = rows.layout.axis(-1).length;
  const kernels::TakeRows kernel{.table = storage_.dense(rows, steps_),
                                 .indices = storage_.dense(aligned(indices, result), steps_),
                                 .output = out,
                                 .count = rows.layout.axis(0).length,
                                 .tables = table.has_time ? storage_.time_steps() : 1,
                                 .columns = columns};
  add_launch(steps_, kernel, out.size() / columns, columns);
}

// It is the gradient of an embedding, which has a row for each time step if the result has.
void Operations::scatter_add(const Term& term, const Located& rows, const Located& indices, const Located& result) {
  const int time_steps = storage_.time_steps();
  const auto dense = [&](const Located& values) {
    return storage_.dense(result.has_time || term.sums_time ? values.as_sequence(time_steps) : values.view, steps_);
  };
  const auto count = static_cast<int>(term.shape[0]);
  const int tables = result.has_time ? time_steps : 1;
  if (count * tables > largest_exact_index)
    refuse("for its gradient, a table of take has at most {} rows in all time steps", with_commas(largest_exact_index));
  const BlockRef given = dense(indices);
  const BlockRef table = storage_.block(result.view.block).reshaped({std::int64_t{count} * tables, term.shape[1]});
  tasks::Embedding task{storage_.add_scratch({given.size(), 1}), {table, table}, {{}, dense(rows)}};
  add_launch(steps_, kernels::FindRows{given, task.indices, count, tables}, given.size(), 1);
  if (tasks::Embedding::needs_lists(count * tables, given.size())) {
    task.first_use = storage_.add_scratch({table.length(0)}, ElementType::i32);
    task.next_use = storage_.add_scratch({given.size()}, ElementType::i32);
  }
  steps_.emplace_back([task](Commands& commands) {
    commands.clear(task.weights.delta);
    task.backward(commands);
  });
}

void Operations::draw(const Term& term, const Located& result) {
  NodeBuilder& builder = storage_.builder();
  const std::string name = fmt::format("draw-{}", term.parameters[0]);
  const BlockRef out = storage_.block(result.view.block);
  const tasks::Draw task{.stream = {builder.add_random_key(name + "-key"), builder.add_counter(name + "-runs"),
                                    builder.noise_offset(name, out)},
                         .output = out,
                         .distribution = kernels::Distribution::normal};
  steps_.emplace_back([task, is_normal = term.op == Op::normal](Commands& commands) {
    if (is_normal) return task.execute(commands);
    const auto& [key, runs, first] = task.stream;
    commands.launch(kernels::DrawUniform{key, runs, task.output, task.output.columns(), first}, task.output);
    tasks::count_run(runs).execute(commands);
  });
}

}  // namespace ganglion::equations
