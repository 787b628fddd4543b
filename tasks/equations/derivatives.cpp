#include "tasks/equations/derivatives.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/math/derivatives.hpp"

namespace ganglion::equations {
namespace {

bool passes_gradient(const Term& term, std::size_t input) {
  switch (term.op) {
    case Op::stop_gradient:
    case Op::argmax: return false;
    case Op::take: return input == 0;
    case Op::apply: return kernels::has_derivative(term.function, static_cast<int>(input));
    default: return true;
  }
}

struct OnTerms {
  Terms& terms;

  Tensor as_term(Tensor x) const { return x; }
  Tensor as_term(double x) const { return terms.number(x); }

  template <class... Arguments>
  Tensor operator()(Function function, Arguments... arguments) const {
    return equations::apply(function, {as_term(arguments)...});
  }
};

// Of a function's value `y` by one of its arguments.
Tensor partial(Tensor y, int by) {
  const Term term = y.term();
  const Tensor b = term.inputs.size() > 1 ? y.input(1) : Tensor{};
  return kernels::function_derivative(term.function, by, y.input(0), b, y, OnTerms{*y.terms});
}

Tensor delta_of_argument(Tensor y, int by, Tensor delta) {
  if (y.term().function != Function::where) return apply(Function::chain, {delta, partial(y, by)});
  return by == 1 ? where(y.input(0), delta, y.number(0)) : where(y.input(0), y.number(0), delta);
}

Tensor summed_to(Tensor delta, const Shape& shape) {
  const int added = delta.rank() - static_cast<int>(shape.size());
  std::vector<int> axes;
  for (int axis = 0; axis < delta.rank(); ++axis) {
    if (axis < added || shape[axis - added] == 1) axes.push_back(axis);
  }
  return reshape(reduce(Op::sum, delta, axes, true), shape);
}

// A transposed product is formed in that order at once, so that it can be added straight to a weight's delta.
Tensor unpermuted(Tensor delta, const std::vector<int>& order) {
  if (const Term term = delta.term(); term.op == Op::product && order.size() == 2)
    return product(transpose(delta.input(1)), transpose(delta.input(0)), term.sums_time);
  std::vector<int> inverse(order.size());
  for (int axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return permute(delta, inverse);
}

Tensor flipped(Tensor x, int axis) {
  const auto length = static_cast<int>(x.shape()[axis]);
  return slice(x, axis, length - 1, length, -1);
}

Tensor delta_of_input(Tensor y, int index, Tensor delta) {
  const Term term = y.term();
  const std::vector<int>& parameters = term.parameters;
  const Tensor x = y.input(index);
  switch (term.op) {
    case Op::apply: return delta_of_argument(y, index, delta);
    case Op::broadcast: return summed_to(delta, x.shape());
    case Op::reshape: return reshape(delta, x.shape());
    case Op::permute: return unpermuted(delta, parameters);
    case Op::assemble:
      return slice(delta, parameters[0], parameters[1 + 2 * index], static_cast<int>(x.shape()[parameters[0]]),
                   parameters[2 + 2 * index]);
    case Op::sum: return broadcast(delta, x.shape());
    case Op::amax: {
      const Tensor is_top = apply(Function::equal, {x, y});  // equal extremes share the gradient
      return is_top * apply(Function::chain, {delta, 1 / reduce(Op::sum, is_top, parameters)});
    }
    case Op::product: return index == 0 ? product(delta, transpose(y.input(1))) : product(transpose(y.input(0)), delta);
    case Op::cumsum: return flipped(cumsum(flipped(delta, parameters[0]), parameters[0]), parameters[0]);
    case Op::take: return scatter_add(delta, y.input(1), x.shape()[0]);
    default: throw std::logic_error("an operation has no derivative");
  }
}

// Marks whatever the marked terms lead to, or with `backwards` whatever leads to them.
std::vector<bool> spread_marks(const Terms& terms, const std::vector<Tensor>& seeds, const std::vector<Link>& links,
                               bool backwards) {
  std::vector<std::vector<TermId>> next(terms.size());
  const auto connect = [&](TermId from, TermId to) { next[backwards ? to : from].push_back(backwards ? from : to); };
  for (const auto& [from, to] : links) connect(from.id, to.id);
  for (TermId id = 0; id < terms.size(); ++id) {
    for (std::size_t input = 0; input < terms[id].inputs.size(); ++input) {
      if (passes_gradient(terms[id], input)) connect(terms[id].inputs[input], id);
    }
  }
  std::vector<bool> marked(terms.size());
  std::vector<TermId> open(seeds.size());
  std::ranges::transform(seeds, open.begin(), &Tensor::id);
  while (!open.empty()) {
    const TermId id = open.back();
    open.pop_back();
    if (!marked[id]) open.insert(open.end(), next[id].begin(), next[id].end());
    marked[id] = true;
  }
  return marked;
}

}  // namespace

std::vector<bool> reached_from(const Terms& terms, const std::vector<Tensor>& sources, const std::vector<Link>& links) {
  return spread_marks(terms, sources, links, false);
}

std::vector<bool> on_gradient_path(const Terms& terms, const std::vector<Tensor>& sources,
                                   const std::vector<Tensor>& results, const std::vector<Link>& links) {
  std::vector<bool> marked = reached_from(terms, sources, links);
  const std::vector<bool> useful = spread_marks(terms, results, links, true);
  for (TermId id = 0; id < terms.size(); ++id) marked[id] = marked[id] && useful[id];
  return marked;
}

void Gradients::add(Tensor term, Tensor delta) {
  if (!wanted_[term.id]) return;
  deltas_[term.id].whole.push_back(delta.term().is_timed && !term.term().is_timed ? sum_over_time(delta) : delta);
}

void Gradients::add_slice(Tensor term, int axis, const Piece& piece) {
  std::vector<Piece>& pieces = deltas_[term.id].slices[axis];
  const auto same = std::ranges::find_if(pieces, [&](const Piece& other) {
    return other.first == piece.first && other.step == piece.step && other.values.shape() == piece.values.shape();
  });
  if (same == pieces.end()) return pieces.push_back(piece);
  same->values = same->values + piece.values;
}

std::vector<Tensor> Gradients::parts(Tensor term) const {
  std::vector<Tensor> all = deltas_[term.id].whole;
  for (const auto& [axis, pieces] : deltas_[term.id].slices) all.push_back(assemble(term.shape(), axis, pieces));
  return all;
}

Tensor Gradients::total(Tensor term) const {
  Tensor sum = term.terms->number(0, term.shape());
  for (const Tensor& part : parts(term)) sum = sum + part;
  return sum;
}

void Gradients::propagate(Terms& terms, bool timed) {
  for (auto id = static_cast<TermId>(deltas_.size()) - 1; id >= 0; --id) {
    const bool has_delta = !deltas_[id].whole.empty() || !deltas_[id].slices.empty();
    if (has_delta && terms[id].is_timed == timed && !terms[id].inputs.empty())
      pass_back({&terms, id}, total({&terms, id}));
  }
}

void Gradients::pass_back(Tensor term, Tensor delta) {
  const Term operation = term.term();
  for (int index = 0; index < std::ssize(operation.inputs); ++index) {
    if (!passes_gradient(operation, index) || !wanted_[operation.inputs[index]]) continue;
    if (operation.op == Op::slice) {
      add_slice(term.input(0), operation.parameters[0], {delta, operation.parameters[1], operation.parameters[2]});
    } else {
      add(term.input(index), delta_of_input(term, index, delta));
    }
  }
}

Tensor diagonal_derivative(Tensor y, Tensor x) {
  std::map<TermId, Tensor> derivatives{{x.id, x.number(1)}};
  for (TermId id = x.id + 1; id <= y.id; ++id) {
    const Tensor each{x.terms, id};
    const Term term = each.term();
    for (int by = 0; term.op == Op::apply && by < std::ssize(term.inputs); ++by) {
      const auto inner = derivatives.find(term.inputs[by]);
      if (inner == derivatives.end() || !passes_gradient(term, by) || term.function == Function::spike) continue;
      const Tensor part = inner->second * partial(each, by);
      if (const auto [sum, is_first] = derivatives.emplace(id, part); !is_first) sum->second = sum->second + part;
    }
  }
  return derivatives.contains(y.id) ? derivatives.at(y.id) : x.number(0);
}

}  // namespace ganglion::equations
