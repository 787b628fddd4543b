#include "nodes/equations/starts.hpp"

#include <algorithm>

#include "kernels/core/philox.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/orthogonal.hpp"
#include "tasks/equations/storage.hpp"

namespace ganglion::equations {
namespace {

// As in `x @ W`, the last axis is that of the outputs.
nodes::Fan fan_of(const Shape& shape) {
  const auto length = [&](std::size_t from_end) {
    return shape.size() < from_end ? 1.0 : static_cast<double>(shape[shape.size() - from_end]);
  };
  return {length(shape.size() > 1 ? 2 : 1), length(1)};
}

Tensor drawn_by(const Initializer& initializer, Terms& terms, const Shape& shape) {
  switch (initializer.kind) {
    case Initializer::Kind::uniform: return initializer.scale * (-1 + 2 * terms.draw(Op::uniform, shape, false));
    case Initializer::Kind::normal: return initializer.scale * terms.draw(Op::normal, shape, false);
    default: return terms.number(initializer.scale, shape);
  }
}

void require_simple(Tensor start) {
  const std::vector<bool> is_needed = needed_for(*start.terms, {start});
  for (TermId id = 0; id <= start.id; ++id) {
    const Op op = (*start.terms)[id].op;
    if (is_needed[id] && op == Op::variable) refuse("a start can use constants and width(x), but no other values");
    if (is_needed[id] && op > Op::assemble) refuse("a start can have no products, sums, extremes or take");
  }
}

Array compute_term(const Terms& terms, TermId id, const std::map<TermId, Array>& known, std::int64_t key) {
  const Term& term = terms[id];
  std::vector<std::span<const float>> inputs;
  for (const TermId input : term.inputs) inputs.push_back(known.at(input).values<float>());
  const auto whole = [](const Shape& shape) { return TensorView(0, StridedLayout::dense(shape)); };
  const auto place = [](const StridedLayout& layout, std::int64_t i) {
    return layout.offset + distance_of(layout.axes, i);
  };
  if (term.op == Op::assemble) {
    Array result = Array::zeros(ElementType::f32, term.shape);
    for (std::size_t piece = 0; piece < inputs.size(); ++piece) {
      const int axis = term.parameters[0];
      const auto count = static_cast<int>(terms[term.inputs[piece]].shape[axis]);
      const TensorView part = whole(term.shape).sliced(axis, term.parameters[1 + 2 * piece], count);
      for (std::int64_t i = 0; i < std::ssize(inputs[piece]); ++i)
        result.values<float>()[place(part.layout, i)] = inputs[piece][i];
    }
    return result;
  }
  const StridedLayout layout =
      term.is_view() ? viewed(term, {whole(terms[term.inputs[0]].shape)})->view.layout : StridedLayout{};
  const auto value = [&](std::int64_t i) {
    const auto input = [&](std::size_t n) { return n >= inputs.size() ? 0 : inputs[n][inputs[n].size() > 1 ? i : 0]; };
    switch (term.op) {
      case Op::number: return static_cast<float>(term.number);
      case Op::arange: return static_cast<float>(i);
      case Op::uniform: return kernels::unit_uniform(kernels::random_bits(key, term.parameters[0], i).x);
      case Op::normal: return kernels::unit_normal(kernels::random_bits(key, term.parameters[0], i));
      case Op::apply: return kernels::function_value(term.function, input(0), input(1), input(2));
      default: return inputs[0][place(layout, i)];
    }
  };
  return fill_in_pieces(term.shape, [&](std::span<float> piece, std::int64_t first) {
    for (float& each : piece) each = value(first++);
  });
}

bool starts_orthogonal(const Declaration& declaration, const Interpreter& interpreter) {
  return declaration.start && declaration.start->formula.kind == Formula::Kind::name &&
         declaration.start->formula.name == "orthogonal" && !interpreter.names.contains("orthogonal");
}

}  // namespace

bool can_compute_on_host(Tensor value) {
  const std::vector<bool> is_needed = needed_for(*value.terms, {value});
  for (TermId id = 0; id <= value.id; ++id) {
    const Op op = (*value.terms)[id].op;
    if (is_needed[id] && (op == Op::variable || op > Op::assemble)) return false;
  }
  return true;
}

Array compute_on_host(Tensor value, std::int64_t key) {
  const std::vector<bool> is_needed = needed_for(*value.terms, {value});
  std::map<TermId, Array> known;
  for (TermId id = 0; id <= value.id; ++id) {
    if (is_needed[id]) known[id] = compute_term(*value.terms, id, known, key);
  }
  return std::move(known.at(value.id));
}

Tensor start_of(const Declaration& declaration, const Shape& shape, bool is_weight, Interpreter interpreter) {
  Terms& terms = interpreter.terms;
  if (!declaration.start) {
    const bool is_matrix = is_weight && shape.size() > 1;
    return drawn_by(*nodes::named_initializer(is_matrix ? "glorot_uniform" : "zeros", fan_of(shape)), terms, shape);
  }
  if (starts_orthogonal(declaration, interpreter)) refuse("only a weight matrix can start as orthogonal");
  const Formula& formula = declaration.start->formula;
  if (formula.kind == Formula::Kind::name && !interpreter.names.contains(formula.name)) {
    if (const auto named = nodes::named_initializer(formula.name, fan_of(shape))) return drawn_by(*named, terms, shape);
    for (const std::string& name : nodes::initializer_property().choices) {
      if (name != "auto") interpreter.names[name] = terms.number(0);  // so that the error suggests it
    }
  }
  interpreter.shape_of_start = shape;
  interpreter.draws_each_time_step = false;
  return declaration.start->explain([&] {
    const Tensor start = broadcast(interpreter.evaluate(formula), shape);
    require_simple(start);
    return start;
  });
}

std::function<std::shared_ptr<const Array>()> initial_values(const Declaration& declaration, const Shape& shape,
                                                             bool is_weight, const Interpreter& interpreter,
                                                             std::int64_t key) {
  if (is_weight && shape.size() > 1 && starts_orthogonal(declaration, interpreter))
    return [shape, key] { return std::make_shared<const Array>(nodes::orthogonal_values(shape, key, 1)); };
  // Terms of its own outlive the node's, and number their draws alike whatever else the node draws.
  const auto terms = std::make_shared<Terms>();
  Interpreter own{*terms, {}, interpreter.used};
  for (const auto& [name, value] : interpreter.names) {
    if (value.is_number()) own.names[name] = terms->number(value.term().number);
    if (!value.is_number()) own.names[name] = terms->variable(value.shape(), false);
  }
  const Tensor start = start_of(declaration, shape, is_weight, own);
  if (start.is_number() && start.term().number == 0) return {};
  return [terms, start, key] {
    Array values = compute_on_host(start, key);
    if (values.shape.empty()) values.shape = {1};
    return std::make_shared<const Array>(std::move(values));
  };
}

}  // namespace ganglion::equations
