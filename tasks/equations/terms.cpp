#include "tasks/equations/terms.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/model/block.hpp"
#include "kernels/math/elementwise_double.hpp"

namespace ganglion::equations {
namespace {

bool is_fixed_number(Tensor x) { return x.is_number() && !x.terms->is_live(x.term()); }

bool equals(Tensor x, double value) { return is_fixed_number(x) && x.term().number == value; }

Tensor number_in_shape(Tensor x, const Shape& shape) {
  Term term = x.term();
  term.shape = shape;
  return x.terms->add(std::move(term));
}

double folded_value(Function function, const std::vector<Tensor>& arguments) {
  std::array<double, 3> x{};
  std::ranges::transform(arguments, x.begin(), [](Tensor each) { return each.term().number; });
  if (kernels::has_double_form(function)) return kernels::double_value(function, x[0], x[1], x[2]);
  return kernels::function_value(function, static_cast<float>(x[0]), static_cast<float>(x[1]),
                                 static_cast<float>(x[2]));
}

// Empty unless the operation has a cheaper form with the same value.
Tensor simplified(Function function, const std::vector<Tensor>& x) {
  using enum Function;
  const bool multiplies = function == multiply || function == chain;
  if (function == identity || (function == add && equals(x[1], 0)) || (function == subtract && equals(x[1], 0)) ||
      ((multiplies || function == divide || function == pow) && equals(x[1], 1)))
    return x[0];
  if ((function == add && equals(x[0], 0)) || (function == multiply && equals(x[0], 1))) return x[1];
  if (function == chain && x[1].is_number()) {
    if (std::isfinite(static_cast<float>(x[1].term().number))) return x[0] * x[1];
    x[1].terms->fixed_value(x[1]);  // so that no plan with the product is ever given this value
  }
  if (function == where && is_fixed_number(x[0])) return x[0].term().number > 0.5 ? x[1] : x[2];
  if (function != pow) return {};
  if (equals(x[1], 2)) return x[0] * x[0];
  if (equals(x[1], 3)) return x[0] * x[0] * x[0];
  return equals(x[1], 4) ? (x[0] * x[0]) * (x[0] * x[0]) : Tensor{};
}

Tensor view(Op op, Tensor x, const Shape& shape, std::vector<int> parameters = {}) {
  if (x.is_number()) return number_in_shape(x, shape);
  return x.terms->add({op, shape, {x.id}, std::move(parameters)});
}

}  // namespace

Tensor Terms::number(double value, const Shape& shape) {
  return add({.op = Op::number, .shape = shape, .number = value});
}

Tensor Terms::constant(Tensor value) {
  Term term = value.term();
  term.parameters = {live_numbers_.add_constant(term.parameters)};
  return add(std::move(term));
}

Tensor Terms::folded(Function function, const std::vector<Tensor>& numbers, const Shape& shape) {
  Term term{.op = Op::number, .shape = shape, .number = folded_value(function, numbers)};
  std::vector<int> key{static_cast<int>(function)};
  std::vector<int> sources;
  for (const Tensor& each : numbers) {
    key.push_back(number_in_shape(each, {}).id);
    if (is_live(terms_[each.id])) sources.push_back(terms_[each.id].parameters.front());
  }
  if (!sources.empty()) term.parameters = {live_numbers_.add_formula(key, std::move(sources))};
  return add(std::move(term));
}

double Terms::fixed_value(Tensor number) {
  for (const int index : terms_[number.id].parameters) live_numbers_.fix(index);
  return terms_[number.id].number;
}

bool Terms::is_live(const Term& term) const {
  return term.op == Op::number && !term.parameters.empty() && live_numbers_.is_live(term.parameters.front());
}

Tensor Terms::variable(const Shape& shape, bool is_timed, bool from_data) {
  return add(
      {.op = Op::variable, .shape = shape, .parameters = {variables_++}, .is_timed = is_timed, .from_data = from_data});
}

Tensor Terms::draw(Op distribution, const Shape& shape, bool is_timed) {
  return add({.op = distribution, .shape = shape, .parameters = {draws_++}, .is_timed = is_timed, .from_data = true});
}

Tensor Terms::add(Term term) {
  for (const TermId input : term.inputs) {
    term.is_timed = term.is_timed || (terms_[input].is_timed && !term.sums_time);
    term.from_data = term.from_data || terms_[input].from_data;
  }
  if (std::ssize(term.shape) > most_axes)
    refuse("the shape {} has more than {} axes", shape_text(term.shape), most_axes);
  if (element_count(term.shape) > largest_block / (term.is_timed ? time_steps_ : 1)) {
    refuse("a value of the shape {}{} is too large; a block holds at most {} values", shape_text(term.shape),
           term.is_timed ? fmt::format(" for each of {} time steps", time_steps_) : "", with_commas(largest_block));
  }
  if (size() == most_terms) {
    refuse("with their gradients the equations take more than {} operations; split them over several nodes",
           with_commas(most_terms));
  }
  Key key{term.op,         term.shape,      term.inputs,
          term.parameters, term.function,   std::bit_cast<std::uint64_t>(term.number),
          term.sums_time,  term.is_gradient};
  const auto [entry, is_new] = known_.emplace(std::move(key), size());
  if (is_new) terms_.push_back(std::move(term));
  return {this, entry->second};
}

Tensor apply(Function function, const std::vector<Tensor>& arguments) {
  Terms& terms = *arguments.front().terms;
  Term term{.op = Op::apply, .shape = arguments.front().shape(), .function = function};
  for (const Tensor& argument : arguments) term.shape = broadcast_shape(term.shape, argument.shape());
  if (std::ranges::all_of(arguments, &Tensor::is_number)) return terms.folded(function, arguments, term.shape);
  if (const Tensor simpler = simplified(function, arguments)) return broadcast(simpler, term.shape);
  for (const Tensor& argument : arguments)
    term.inputs.push_back((argument.is_number() ? number_in_shape(argument, {}) : broadcast(argument, term.shape)).id);
  return terms.add(std::move(term));
}

Tensor copy(Tensor x) { return x.terms->add({Op::apply, x.shape(), {x.id}}); }

Tensor where(Tensor condition, Tensor a, Tensor b) { return apply(Function::where, {condition, a, b}); }

Tensor arange(Terms& terms, std::int64_t count) {
  if (count > largest_exact_index) refuse("floats count exactly only up to {}", with_commas(largest_exact_index));
  return terms.add({Op::arange, {count}});
}

Tensor stop_gradient(Tensor x) { return view(Op::stop_gradient, x, x.shape()); }

Tensor broadcast(Tensor x, const Shape& shape) {
  if (broadcast_shape(x.shape(), shape) != shape)
    refuse("the shape {} does not fit into {}", shape_text(x.shape()), shape_text(shape));
  return x.size() == element_count(shape) ? reshape(x, shape) : view(Op::broadcast, x, shape);
}

Tensor reshape(Tensor x, const Shape& shape) {
  if (x.size() != element_count(shape))
    refuse("the shape {} cannot become {}, which has another size", shape_text(x.shape()), shape_text(shape));
  if (x.term().op == Op::reshape) x = x.input(0);
  return x.shape() == shape ? x : view(Op::reshape, x, shape);
}

Tensor permute(Tensor x, const std::vector<int>& order) {
  if (std::ranges::is_sorted(order)) return x;
  const Term term = x.term();
  Shape shape;
  std::vector<int> through;
  for (const int axis : order) {
    shape.push_back(term.shape[axis]);
    if (term.op == Op::permute) through.push_back(term.parameters[axis]);
  }
  return term.op == Op::permute ? permute(x.input(0), through) : view(Op::permute, x, shape, order);
}

Tensor transpose(Tensor x) {
  std::vector<int> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() < 2) refuse(".T swaps the last two axes, and the shape is {}", shape_text(x.shape()));
  std::iter_swap(order.end() - 1, order.end() - 2);
  return permute(x, order);
}

Tensor slice(Tensor x, int axis, int first, int count, int step) {
  Shape shape = x.shape();
  if (count == 1) step = 1;
  if (std::exchange(shape[axis], count) == count && step == 1) return x;
  return view(Op::slice, x, shape, {axis, first, step});
}

Tensor assemble(const Shape& shape, int axis, const std::vector<Piece>& pieces) {
  Term term{Op::assemble, shape, {}, {axis}};
  for (const Piece& piece : pieces) {
    term.inputs.push_back(piece.values.id);
    term.parameters.insert(term.parameters.end(), {piece.first, piece.step});
  }
  return pieces.front().values.terms->add(std::move(term));
}

Tensor flattened(const std::vector<Tensor>& parts) {
  std::vector<Piece> pieces;
  std::int64_t size = 0;
  for (const Tensor& part : parts) {
    pieces.push_back({reshape(part, {part.size()}), static_cast<int>(size), 1});
    size += part.size();
  }
  return pieces.size() == 1 ? pieces.front().values : assemble({size}, 0, pieces);
}

Tensor reduce(Op op, Tensor x, std::vector<int> axes, bool is_gradient) {
  Shape shape = x.shape();
  std::erase_if(axes, [&](int axis) { return std::exchange(shape[axis], 1) == 1; });
  if (axes.empty() && op != Op::argmax) return x;
  if (axes.empty()) return stop_gradient(where(apply(Function::unequal, {x, x}), x, x.number(0)));  // 0, or NaN
  Term term{.op = op, .shape = shape, .inputs = {x.id}, .parameters = std::move(axes), .is_gradient = is_gradient};
  if (const Term inner = x.term(); op == Op::sum && inner.op == Op::sum && inner.is_gradient && is_gradient) {
    term.inputs = inner.inputs;
    term.parameters.insert(term.parameters.end(), inner.parameters.begin(), inner.parameters.end());
    term.sums_time = inner.sums_time;
  }
  std::ranges::sort(term.parameters);
  return x.terms->add(std::move(term));
}

// A product, a scatter or a sum takes the time steps in with its other terms. So a weight's gradient is one product.
Tensor sum_over_time(Tensor x) {
  Term term = x.term();
  if (term.op == Op::reshape) return reshape(sum_over_time(x.input(0)), term.shape);
  if (term.op == Op::product && term.shape.size() == 2 && x.input(0).term().is_timed && x.input(1).term().is_timed)
    return product(x.input(0), x.input(1), true);
  if (term.op != Op::sum && term.op != Op::scatter_add) term = {Op::sum, term.shape, {x.id}};
  term.is_timed = false;
  term.sums_time = term.is_gradient = true;
  return x.terms->add(std::move(term));
}

Tensor product(Tensor a, Tensor b, bool sums_time) {
  Shape shape = a.shape();
  shape.back() = b.shape().back();
  return a.terms->add({.op = Op::product, .shape = shape, .inputs = {a.id, b.id}, .sums_time = sums_time});
}

Tensor cumsum(Tensor x, int axis) { return x.terms->add({Op::cumsum, x.shape(), {x.id}, {axis}}); }

Tensor take(Tensor matrix, Tensor indices) {
  return matrix.terms->add({Op::take, {indices.size(), matrix.shape().back()}, {matrix.id, indices.id}});
}

Tensor scatter_add(Tensor rows, Tensor indices, std::int64_t count) {
  return rows.terms->add({Op::scatter_add, {count, rows.shape().back()}, {rows.id, indices.id}});
}

Tensor one_hot(Tensor indices, std::int64_t count) {
  Shape column = indices.shape();
  column.push_back(1);
  return apply(Function::equal, {reshape(indices, column), arange(*indices.terms, count)});
}

std::vector<bool> needed_for(const Terms& terms, const std::vector<Tensor>& results) {
  std::vector<bool> is_needed(terms.size());
  for (const Tensor& result : results) is_needed[result.id] = true;
  for (TermId id = terms.size() - 1; id >= 0; --id) {
    if (!is_needed[id]) continue;
    for (const TermId input : terms[id].inputs) is_needed[input] = true;
  }
  return is_needed;
}

}  // namespace ganglion::equations
