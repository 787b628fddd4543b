// The operators and functions of the language.
#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "engine/model/node_type.hpp"
#include "nodes/equations/interpreter.hpp"
#include "nodes/equations/vocabulary.hpp"
#include "nodes/math/functions.hpp"

namespace ganglion::equations {
namespace {

// A call's arguments, in the order of the function's parameters. One that is left out is null, as is one more at the
// end.
struct Arguments {
  Interpreter& interpreter;
  std::vector<const Formula*> given;

  bool has(int index) const { return given[index] != nullptr && !given[index]->is_name("None"); }
  Tensor operator[](int index) const { return interpreter.evaluate(*given[index]); }
  int axis(int index, Tensor x) const {
    if (x.rank() == 0) refuse("a single value has no axis");
    return given[index] != nullptr ? interpreter.axis(*given[index], x.rank()) : x.rank() - 1;
  }

  // Of a list, or one that stands alone.
  std::span<const Formula> items(int index) const {
    return given[index]->is_call(",") ? std::span(given[index]->arguments) : std::span(given[index], 1);
  }
};

struct Builtin {
  std::string name;
  std::vector<std::string> parameters;
  std::size_t required;
  std::function<Tensor(const Arguments&)> call;
};

Tensor with_axis_at(Tensor x, int axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

Tensor matmul(Tensor a, Tensor b) {
  const Shape left = a.shape();
  const Shape right = b.shape();
  const std::string both = shape_text(left) + " and " + shape_text(right);
  if (left.empty() || right.empty()) refuse("@ needs vectors or matrices, and the shapes are {}; use *", both);
  const std::int64_t depth = left.back();
  if (right[std::max<std::ptrdiff_t>(std::ssize(right) - 2, 0)] != depth) {
    refuse("the shapes {} cannot be multiplied: the first has {}, so the second needs as many rows", both,
           counted(depth, "column"));
  }
  if (right.size() == 1) b = with_axis_at(b, 1);
  if (left.size() == 1) a = with_axis_at(a, 0);
  const auto batch_of = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 2); };
  const auto with_matrix = [](Shape batch, std::int64_t rows, std::int64_t columns) {
    batch.insert(batch.end(), {rows, columns});
    return batch;
  };
  const std::int64_t rows = a.shape()[a.rank() - 2];
  const std::int64_t columns = b.shape().back();
  Shape shape = broadcast_shape(batch_of(a.shape()), batch_of(b.shape()));
  // With one matrix for the whole batch, its gradient is a single product too.
  const Tensor result = b.rank() == 2 ? product(reshape(a, {a.size() / depth, depth}), b)
                                      : product(broadcast(a, with_matrix(shape, rows, depth)),
                                                broadcast(b, with_matrix(shape, depth, columns)));
  if (left.size() > 1) shape.push_back(rows);
  if (right.size() > 1) shape.push_back(columns);
  return reshape(result, shape);
}

Builtin reduction(const std::string& name, Op op) {
  const auto call = [name, op](const Arguments& arguments) {
    const Tensor x = arguments[0];
    std::vector<int> axes(arguments.has(1) ? 0 : x.rank());
    std::iota(axes.begin(), axes.end(), 0);
    for (const Formula& item : arguments.has(1) ? arguments.items(1) : std::span<const Formula>{}) {
      const int axis = arguments.interpreter.axis(item, x.rank());
      if (std::ranges::count(axes, axis) > 0) refuse("the axis {} is given twice", axis);
      axes.push_back(axis);
    }
    Tensor result = reduce(op, name.ends_with("min") ? -x : x, axes);
    const std::int64_t count = x.size() / result.size();
    if (op != Op::sum && count > largest_exact_index)
      refuse("'{}' takes at most {} values at once", name, with_commas(largest_exact_index));
    if (name == "amin") result = -result;
    if (name == "mean") result = result / static_cast<double>(count);
    if (arguments.has(2) && arguments.interpreter.whole_number(*arguments.given[2], "'keepdims'") != 0) return result;
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (std::ranges::count(axes, axis) == 0) shape.push_back(x.shape()[axis]);
    }
    return reshape(result, shape);
  };
  return {name, {"x", "axis", "keepdims"}, 1, call};
}

Tensor softmax(const Arguments& arguments) {
  const Tensor x = arguments[0];
  const int axis = arguments.axis(1, x);
  const Tensor weights = apply(Function::exp, {x - reduce(Op::amax, stop_gradient(x), {axis})});
  return weights / reduce(Op::sum, weights, {axis});
}

std::vector<Piece> listed_pieces(const Arguments& arguments, const char* function) {
  if (!arguments.given[0]->is_call(",") || arguments.items(0).empty())
    refuse("{0} takes a list of values, as in {0}([a, b])", function);
  std::vector<Piece> pieces;
  for (const Formula& item : arguments.items(0)) pieces.push_back({arguments.interpreter.evaluate(item), 0, 1});
  return pieces;
}

Tensor stack(const Arguments& arguments) {
  std::vector<Piece> pieces = listed_pieces(arguments, "stack");
  const Shape each = pieces.front().values.shape();
  const int axis =
      arguments.has(1) ? arguments.interpreter.axis(*arguments.given[1], static_cast<int>(each.size()) + 1) : 0;
  for (int index = 0; Piece & piece : pieces) {
    if (piece.values.shape() != each)
      refuse("the shapes {} and {} cannot be stacked, since they differ", shape_text(each),
             shape_text(piece.values.shape()));
    piece = {with_axis_at(piece.values, axis), index++, 1};
  }
  Shape shape = each;
  shape.insert(shape.begin() + axis, std::ssize(pieces));
  return assemble(shape, axis, pieces);
}

Tensor transposed(const Arguments& arguments) {
  const Tensor x = arguments[0];
  std::vector<int> order;
  for (const Formula& item : arguments.items(1)) order.push_back(arguments.interpreter.axis(item, x.rank()));
  if (std::ssize(order) != x.rank() || std::ssize(std::set(order.begin(), order.end())) != x.rank())
    refuse("'axes' must name each axis of the shape {} once", shape_text(x.shape()));
  return permute(x, order);
}

Tensor filled(const Arguments& arguments, double value) {
  Shape shape;
  for (const Formula& item : arguments.items(0)) shape.push_back(arguments.interpreter.size(item));
  return broadcast(arguments.interpreter.terms.number(value), shape);
}

Tensor concat(const Arguments& arguments) {
  std::vector<Piece> pieces = listed_pieces(arguments, "concat");
  const Tensor first = pieces.front().values;
  const int axis = arguments.axis(1, first);
  Shape shape = first.shape();
  shape[axis] = 0;
  for (Piece& piece : pieces) {
    Shape own = piece.values.shape();
    const std::int64_t length = own.size() == shape.size() ? std::exchange(own[axis], shape[axis]) : 0;
    if (own != shape) {
      refuse("the shapes {} and {} cannot be joined, since they may differ only in axis {}", shape_text(first.shape()),
             shape_text(piece.values.shape()), axis);
    }
    piece.first = static_cast<int>(std::exchange(shape[axis], shape[axis] + length));
  }
  return assemble(shape, axis, pieces);
}

Tensor roll(const Arguments& arguments) {
  const Tensor x = arguments[0];
  const int axis = arguments.axis(2, x);
  const auto length = static_cast<int>(x.shape()[axis]);
  const std::int64_t given = arguments.interpreter.whole_number(*arguments.given[1], "a shift");
  const auto shift = static_cast<int>((given % length + length) % length);
  if (shift == 0) return x;
  return assemble(x.shape(), axis,
                  {{slice(x, axis, length - shift, shift), 0, 1}, {slice(x, axis, 0, length - shift), shift, 1}});
}

Tensor reshaped(const Arguments& arguments) {
  const Tensor x = arguments[0];
  Shape shape;
  for (const Formula& item : arguments.items(1)) {
    const bool is_open = arguments.interpreter.whole_number(item, "a size") == -1;
    shape.push_back(is_open ? -1 : arguments.interpreter.size(item));
  }
  if (std::ranges::count(shape, -1) > 1) refuse("only one size can be -1");
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    const std::string given = shape_text(shape);
    *open = 1;
    if (x.size() % element_count(shape) != 0) refuse("the shape {} cannot become {}", shape_text(x.shape()), given);
    *open = x.size() / element_count(shape);
  }
  return reshape(x, shape);
}

Tensor take_rows(const Arguments& arguments) {
  const Tensor table = arguments[0];
  const Tensor indices = arguments[1];
  const Shape whole = table.shape();
  if (whole.empty()) refuse("take needs a table with rows, and this is a single value");
  if (whole[0] > largest_exact_index) refuse("a table has at most {} rows", with_commas(largest_exact_index));
  Shape shape = indices.shape();
  shape.insert(shape.end(), whole.begin() + 1, whole.end());
  return reshape(take(reshape(table, {whole[0], table.size() / whole[0]}), reshape(indices, {indices.size()})), shape);
}

Tensor draw(const Arguments& arguments, Op distribution, Tensor like) {
  Interpreter& interpreter = arguments.interpreter;
  if (!like && !interpreter.shape_of_start) refuse("outside a start it needs a value for its shape, as in normal(x)");
  const bool is_like = like && (!interpreter.shape_of_start || like.rank() > 0);
  return interpreter.terms.draw(distribution, is_like ? like.shape() : *interpreter.shape_of_start,
                                interpreter.draws_each_time_step);
}

std::vector<Builtin> builtins() {
  using In = const Arguments&;
  const auto size = [](In x, int index) { return x.interpreter.size(*x.given[index]); };
  return {{"@",
           {"a", "b"},
           2,
           [](In x) {
             const Tensor a = x[0];
             return matmul(a, x[1]);
           }},
          {".T", {"x"}, 1, [](In x) { return transpose(x[0]); }},
          {"stop_gradient", {"x"}, 1, [](In x) { return stop_gradient(x[0]); }},
          {"spike", {"x"}, 1, [](In x) { return apply(Function::spike, {x[0]}); }},
          reduction("sum", Op::sum),
          reduction("mean", Op::sum),
          reduction("amax", Op::amax),
          reduction("amin", Op::amax),
          reduction("argmax", Op::argmax),
          reduction("argmin", Op::argmax),
          {"softmax", {"x", "axis"}, 1, softmax},
          {"cumsum",
           {"x", "axis"},
           2,
           [](In x) {
             const Tensor a = x[0];
             return cumsum(a, x.axis(1, a));
           }},
          {"roll", {"x", "shift", "axis"}, 3, roll},
          {"concat", {"parts", "axis"}, 1, concat},
          {"stack", {"parts", "axis"}, 1, stack},
          {"transpose", {"x", "axes"}, 2, transposed},
          {"zeros", {"shape"}, 1, [](In x) { return filled(x, 0); }},
          {"ones", {"shape"}, 1, [](In x) { return filled(x, 1); }},
          {"reshape", {"x", "shape"}, 2, reshaped},
          {"width",
           {"x"},
           1,
           [](In x) {
             const Tensor a = x[0];
             return a.number(static_cast<double>(a.shape()[x.axis(1, a)]));
           }},
          {"len",
           {"x"},
           1,
           [](In x) {
             const Tensor a = x[0];
             if (a.rank() == 0) refuse("a single value has no length");
             return a.number(static_cast<double>(a.shape().front()));
           }},
          {"size", {"x"}, 1, [](In x) { return x.interpreter.terms.number(static_cast<double>(x[0].size())); }},
          {"arange", {"n"}, 1, [=](In x) { return arange(x.interpreter.terms, size(x, 0)); }},
          {"eye", {"n"}, 1, [=](In x) { return one_hot(arange(x.interpreter.terms, size(x, 0)), size(x, 0)); }},
          {"one_hot",
           {"i", "n"},
           2,
           [=](In x) {
             const Tensor i = x[0];
             return one_hot(i, size(x, 1));
           }},
          {"take", {"table", "i"}, 2, take_rows},
          {"normal", {"x"}, 0, [](In x) { return draw(x, Op::normal, x.has(0) ? x[0] : Tensor{}); }},
          {"uniform", {"x"}, 0, [](In x) { return draw(x, Op::uniform, x.has(0) ? x[0] : Tensor{}); }},
          {"poisson", {"mean"}, 1, [](In x) {
             const Tensor mean = x[0];
             return apply(Function::poisson, {mean, draw(x, Op::uniform, mean)});
           }}};
}

// For names from NumPy and PyTorch, whose nearest name here would mislead.
const std::map<std::string, const char*>& other_spellings() {
  static const std::map<std::string, const char*> spellings{
      {"maximum", "max(a, b)"},
      {"minimum", "min(a, b)"},
      {"clip", "clamp(x, low, high)"},
      {"concatenate", "concat([a, b], axis)"},
      {"array", "stack([a, b])"},
      {"dot", "a @ b"},
      {"matmul", "a @ b"},
      {"outer", "a[:, None] * b"},
      {"zeros_like", "zeros([len(x), width(x)])"},
      {"ones_like", "ones([len(x), width(x)])"},
      {"norm", "sqrt(sum(x * x, axis))"},
      {"var", "mean((x - mean(x, axis, keepdims=True)) ** 2, axis)"},
      {"std", "sqrt(mean((x - mean(x, axis, keepdims=True)) ** 2, axis))"},
      {"log_softmax", "z - log(sum(exp(z), axis, keepdims=True)), where z = x - amax(x, axis, keepdims=True)"}};
  return spellings;
}

std::string usage_of(const std::string& name, const std::vector<std::string>& parameters) {
  return fmt::format("{}({})", name, fmt::join(parameters, ", "));
}

std::vector<std::string> parameters_of(const nodes::ElementwiseFunction& function) {
  std::vector<std::string> parameters{"a", "b", "c"};
  parameters.resize(function.arguments);
  return parameters;
}

Arguments match_arguments(Interpreter& interpreter, const Formula& call, const std::vector<std::string>& parameters,
                          std::size_t required) {
  const std::string usage = usage_of(call.name, parameters);
  if (call.arguments.size() > parameters.size()) {
    refuse("{} takes no more than {} argument{}", usage, parameters.size(), parameters.size() == 1 ? "" : "s");
  }
  Arguments arguments{interpreter, std::vector<const Formula*>(parameters.size() + 1)};
  for (std::size_t index = 0; const Formula& given : call.arguments) {
    const std::size_t place =
        given.keyword.empty() ? index : std::ranges::find(parameters, given.keyword) - parameters.begin();
    if (place == parameters.size())
      refuse("{} has no argument '{}'.{}", usage, given.keyword, suggest(given.keyword, parameters));
    if (std::exchange(arguments.given[place], &given) != nullptr)
      refuse("{} gets '{}' twice", usage, parameters[place]);
    ++index;
  }
  for (std::size_t index = 0; index < required; ++index) {
    if (arguments.given[index] == nullptr) refuse("{} needs '{}'", usage, parameters[index]);
  }
  return arguments;
}

Tensor call_elementwise(Interpreter& interpreter, const Formula& call, const nodes::ElementwiseFunction& function) {
  const bool is_extreme = call.name == "min" || call.name == "max";
  if (is_extreme && (call.arguments.size() == 1 || (call.arguments.size() > 1 && call.arguments[1].keyword == "axis")))
    refuse("{0}(a, b) compares two values; a{0}(x, axis) finds the extreme along an axis", call.name);
  if (std::ranges::any_of(call.arguments, [](const Formula& each) { return !each.keyword.empty(); }))
    refuse("'{}' takes its arguments in order, without names", call.name);
  const std::vector<std::string> parameters = parameters_of(function);
  const Arguments arguments = match_arguments(interpreter, call, parameters, function.arguments);
  std::vector<Tensor> values;
  Interpreter inner{interpreter.terms};
  for (int index = 0; index < std::ssize(parameters); ++index)
    values.push_back(inner.names[parameters[index]] = arguments[index]);
  if (function.formula == nullptr) return equations::apply(function.primitive, values);
  try {
    return inner.evaluate(parse_formula(function.formula));
  } catch (const FormulaError& error) {
    throw FormulaError(call.position, error.what());
  }
}

}  // namespace

Tensor call_function(Interpreter& interpreter, const Formula& call) {
  static const std::vector<Builtin> others = builtins();
  if (const auto* function = find_named(nodes::elementwise_functions(), call.name))
    return call_elementwise(interpreter, call, *function);
  if (const Builtin* builtin = find_named(others, call.name))
    return builtin->call(match_arguments(interpreter, call, builtin->parameters, builtin->required));
  if (const auto known = other_spellings().find(call.name); known != other_spellings().end())
    refuse("there is no function '{}'; write {}", call.name, known->second);
  refuse("there is no function '{}'.{}", call.name, suggest(call.name, names_of(known_functions())));
}

std::vector<Described> known_functions() {
  std::vector<Described> known;
  for (const Builtin& each : builtins()) known.push_back({each.name, usage_of(each.name, each.parameters)});
  for (const auto& each : nodes::elementwise_functions())
    known.push_back({each.name, usage_of(each.name, parameters_of(each))});
  std::erase_if(known, [](const Described& each) { return !is_formula_name(each.name); });
  return known;
}

}  // namespace ganglion::equations
