#include "nodes/worlds/copies.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/data/random.hpp"
#include "nodes/equations/starts.hpp"

namespace ganglion::equations {
namespace {

// Each value of a small array costs a command for each operation, and a GPU fuses about a thousand of them.
constexpr std::int64_t most_separate_values = 16;
constexpr std::int64_t most_joined_values = 64;  // where they are only put side by side
constexpr std::int64_t most_separate_products = 128;

TensorView dense_view(const Shape& shape) { return {0, StridedLayout::dense(shape)}; }

std::int64_t place_in(const TensorView& view, std::int64_t index) {
  return view.layout.offset + distance_of(view.layout.axes, index);
}

Shape with_first_axis(std::int64_t length, Shape shape) {
  shape.insert(shape.begin(), length);
  return shape;
}

Tensor is_nan_term(Tensor x) { return apply(Function::unequal, {x, x}); }

// `take` by comparisons, which suits a table that is small or differs from copy to copy.
Tensor selected_rows(Tensor table, Tensor indices) {
  const std::int64_t count = table.shape()[0];
  const Tensor zero = table.number(0);
  const Tensor index = where(apply(Function::less, {indices, zero}), static_cast<double>(count) + indices, indices);
  const Tensor is_picked = reshape(one_hot(index, count), {indices.size(), count, 1});
  const Tensor picked = reduce(Op::sum, where(is_picked, table, zero), {1});
  const Tensor is_valid = reduce(Op::sum, is_picked, {1});
  return reshape(where(is_valid, picked, table.number(NAN)), {indices.size(), table.shape()[1]});
}

}  // namespace

Shape Copies::block_shape(const Shape& own) const { return with_first_axis(count_, own.empty() ? Shape{1} : own); }

Tensor Copies::read(const BlockRef& block, const Shape& own) {
  const Tensor variable = terms_.variable(own, false);
  const Tensor rows = forms_[variable.id].rows = terms_.variable({count_, variable.size()}, false);
  lowering_.bind(rows, storage_.locate(block, rows.shape(), false));
  return variable;
}

void Copies::add_task(const std::string& name, const std::vector<std::pair<Tensor, BlockRef>>& stores) {
  std::vector<Tensor> results;
  results.reserve(stores.size());
  for (const auto& [value, block] : stores) results.push_back(value);
  translate(results);
  Pass pass;
  for (const auto& [value, block] : stores) {
    const Located target = storage_.locate(block, {count_, value.size()}, false);
    if (value.size() > most_separate_values && forms_.at(value.id).values.empty()) {
      const Tensor rows = broadcast(flat(value.id), target.view.shape());
      if (block.size() == rows.size() && storage_.builder().block(block).role == Role::output)
        lowering_.prefer(rows, target);
      pass.assignments.push_back({rows, target});
      continue;
    }
    for (int i = 0; i < value.size(); ++i)
      pass.assignments.push_back({broadcast(value_of(value.id, i), {count_, 1}), {target.view.sliced(1, i, 1)}});
  }
  storage_.builder().add_task(name, Stage::forward,
                              [draws = std::exchange(draws_, {}), steps = lowering_.lower(pass)](Commands& commands) {
                                for (const auto& draw : draws) draw(commands);
                                steps->compute(commands);
                                steps->assign(commands);
                              });
}

void Copies::translate(const std::vector<Tensor>& results) {
  const std::vector<bool> is_needed = needed_for(terms_, results);
  for (TermId id = 0; id < std::ssize(is_needed); ++id) {
    if (is_needed[id] && !forms_.contains(id)) forms_.emplace(id, translated({&terms_, id}));
  }
}

Copies::Form Copies::translated(Tensor x) {
  const Term term = x.term();
  if (term.op == Op::take && (terms_[term.inputs[0]].from_data || x.input(0).size() <= most_separate_values)) {
    const Tensor same = selected_rows(x.input(0), x.input(1));
    translate({same});
    if (term.from_data || !forms_.at(same.id).values.empty()) return forms_.at(same.id);
  }
  if (suits_values(term)) return {by_values(term), {}};
  return {{}, term.from_data ? by_rows(term) : Tensor{}};
}

bool Copies::suits_values(const Term& term) const {
  const std::int64_t size = element_count(term.shape);
  const auto size_of = [&](TermId id) { return element_count(terms_[id].shape); };
  const auto has_values = [&](TermId id) {
    return size_of(id) <= most_separate_values || !forms_.at(id).values.empty();
  };
  switch (term.op) {
    case Op::assemble:
    case Op::reshape:
      return size <= most_separate_values ||
             (size <= most_joined_values && std::ranges::all_of(term.inputs, has_values));
    case Op::sum:
    case Op::amax:
    case Op::argmax: return size_of(term.inputs[0]) <= most_separate_values;
    case Op::product:
      return term.shape.size() == 2 && size <= most_separate_values &&
             size * terms_[term.inputs[0]].shape.back() <= most_separate_products;
    case Op::cumsum:
    case Op::take: return false;
    default: return size <= most_separate_values;
  }
}

std::vector<Tensor> Copies::by_values(const Term& term) {
  if (term.op == Op::assemble) return assembled_values(term);
  if (term.op == Op::product) return multiplied_values(term);
  if (term.op > Op::assemble) return reduced_values(term);
  const auto value = [&](int i) {
    if (term.op == Op::arange) return terms_.number(i);
    if (term.op == Op::uniform || term.op == Op::normal) return drawn(term, i, 1);
    if (term.is_view())
      return value_of(term.inputs[0], place_in(viewed(term, {dense_view(terms_[term.inputs[0]].shape)})->view, i));
    if (term.op == Op::number) {
      Term single = term;
      single.shape.clear();
      return terms_.add(std::move(single));
    }
    std::vector<Tensor> arguments;
    for (const TermId input : term.inputs) arguments.push_back(value_of(input, terms_[input].op == Op::number ? 0 : i));
    return equations::apply(term.function, arguments);
  };
  std::vector<Tensor> values(element_count(term.shape));
  for (int i = 0; i < std::ssize(values); ++i) values[i] = value(i);
  return values;
}

std::vector<Tensor> Copies::assembled_values(const Term& term) {
  std::vector<Tensor> values(element_count(term.shape));
  const int axis = term.parameters[0];
  for (std::size_t piece = 0; piece < term.inputs.size(); ++piece) {
    const Shape shape = terms_[term.inputs[piece]].shape;
    const TensorView part = dense_view(term.shape)
                                .sliced(axis, term.parameters[1 + 2 * piece], static_cast<int>(shape[axis]),
                                        term.parameters[2 + 2 * piece]);
    for (std::int64_t i = 0; i < element_count(shape); ++i) values[place_in(part, i)] = value_of(term.inputs[piece], i);
  }
  return values;
}

// As along a whole array, a NaN makes an extreme and its index NaN, and the first of equal extremes counts.
std::vector<Tensor> Copies::reduced_values(const Term& term) {
  const Shape shape = terms_[term.inputs[0]].shape;
  const TensorView places = dense_view(term.shape).broadcast_to(shape);
  std::vector<std::vector<Tensor>> lines(element_count(term.shape));
  for (std::int64_t i = 0; i < element_count(shape); ++i)
    lines[place_in(places, i)].push_back(value_of(term.inputs[0], i));
  std::vector<Tensor> values;
  for (const std::vector<Tensor>& line : lines) {
    Tensor result = line.front();
    Tensor index = terms_.number(0);
    for (int i = 1; i < std::ssize(line); ++i) {
      if (term.op == Op::sum) {
        result = result + line[i];
        continue;
      }
      const Tensor wins = apply(Function::either, {apply(Function::less, {result, line[i]}), is_nan_term(line[i])});
      index = where(wins, terms_.number(i), index);
      result = where(wins, line[i], result);
    }
    values.push_back(term.op == Op::argmax ? where(is_nan_term(result), result, index) : result);
  }
  return values;
}

std::vector<Tensor> Copies::multiplied_values(const Term& term) {
  const std::int64_t columns = term.shape[1];
  const std::int64_t depth = terms_[term.inputs[0]].shape[1];
  std::vector<Tensor> values(element_count(term.shape), terms_.number(0));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    for (std::int64_t k = 0; k < depth; ++k) {
      const Tensor left = value_of(term.inputs[0], i / columns * depth + k);
      values[i] = values[i] + left * value_of(term.inputs[1], k * columns + i % columns);
    }
  }
  return values;
}

Tensor Copies::by_rows(const Term& term) {
  const Shape rows{count_, element_count(term.shape)};
  const Shape shape = with_first_axis(count_, term.shape);
  std::vector<int> axes = term.parameters;
  for (int& axis : axes) ++axis;
  const auto input = [&](int index) { return whole(term.inputs.at(index)); };
  const auto shared_matrix = [&](int index) {
    const TermId id = term.inputs[index];
    return reshape(flat(id), Shape(terms_[id].shape));
  };
  switch (term.op) {
    case Op::uniform:
    case Op::normal: return drawn(term, 0, static_cast<int>(rows[1]));
    case Op::stop_gradient:
    case Op::reshape: return flat(term.inputs[0]);
    case Op::broadcast: {
      Shape own = terms_[term.inputs[0]].shape;
      own.insert(own.begin(), term.shape.size() - own.size(), 1);
      return reshape(broadcast(reshape(flat(term.inputs[0]), with_first_axis(count_, own)), shape), rows);
    }
    case Op::permute: axes.insert(axes.begin(), 0); return reshape(permute(input(0), axes), rows);
    case Op::slice:
      return reshape(slice(input(0), axes[0], term.parameters[1], static_cast<int>(shape[axes[0]]), term.parameters[2]),
                     rows);
    case Op::apply: {
      std::vector<Tensor> arguments;
      for (const TermId id : term.inputs) arguments.push_back(flat(id));
      return broadcast(equations::apply(term.function, arguments), rows);
    }
    case Op::assemble: {
      std::vector<Piece> pieces(term.inputs.size());
      for (int i = 0; i < std::ssize(pieces); ++i)
        pieces[i] = {input(i), term.parameters[1 + 2 * i], term.parameters[2 + 2 * i]};
      return reshape(assemble(shape, axes[0], pieces), rows);
    }
    case Op::product: {
      const Tensor left = input(0);
      if (terms_[term.inputs[1]].from_data || term.shape.size() > 2) return reshape(product(left, input(1)), rows);
      const Tensor tall = reshape(left, {count_ * term.shape[0], left.shape().back()});
      return reshape(product(tall, shared_matrix(1)), rows);
    }
    case Op::cumsum: return reshape(cumsum(input(0), axes[0]), rows);
    case Op::take: {
      const Tensor table = shared_matrix(0);
      return reshape(take(table, reshape(input(1), {count_ * term.shape[0]})), rows);
    }
    default: return reshape(reduce(term.op, input(0), axes), rows);
  }
}

// Some of a draw's values, which get a key of their own.
Tensor Copies::drawn(const Term& term, int first, int count) {
  const Tensor values = terms_.variable({count_, count}, false);
  const BlockRef block = storage_.add_scratch(values.shape());
  lowering_.bind(values, {block});
  const kernels::Draw kernel{
      .key = storage_.builder().add_random_key(fmt::format("draw-{}-{}-key", term.parameters[0], first)),
      .runs = runs_,
      .output = block,
      .columns = count,
      .kind = term.op == Op::normal ? kernels::Distribution::normal : kernels::Distribution::uniform,
      .scale = 1};
  draws_.emplace_back([=](Commands& commands) { commands.launch(kernel, block); });
  return values;
}

Tensor Copies::value_of(TermId id, std::int64_t index) {
  const std::vector<Tensor>& values = forms_.at(id).values;
  if (!values.empty()) return values.at(index);
  const Tensor all = flat(id);
  const Tensor value = slice(all, all.rank() - 1, static_cast<int>(index), 1);
  return terms_[id].from_data ? value : reshape(value, {});
}

Tensor Copies::flat(TermId id) {
  const Tensor x{&terms_, id};
  if (!terms_[id].from_data) {
    Tensor& known = shared_[id];
    if (known) return known;
    if (x.is_number() || !can_compute_on_host(x)) return known = reshape(x, {x.size()});
    Array values = compute_on_host(x, 0);
    values.shape = {x.size()};
    known = terms_.variable(values.shape, false, false);
    lowering_.bind(known, {storage_.add_constant(std::move(values))});
    return known;
  }
  Form& form = forms_.at(id);
  if (form.rows) return form.rows;
  std::vector<Piece> pieces;
  for (const Tensor& value : form.values)
    pieces.push_back({broadcast(value, {count_, 1}), static_cast<int>(pieces.size()), 1});
  return form.rows = pieces.size() == 1 ? pieces.front().values : assemble({count_, x.size()}, 1, pieces);
}

Tensor Copies::whole(TermId id) {
  const Shape own = terms_[id].shape;
  const Shape shape = with_first_axis(count_, own);
  return terms_[id].from_data ? reshape(flat(id), shape) : broadcast(reshape(flat(id), own), shape);
}

}  // namespace ganglion::equations
