#include "exchange/to_nir/forms.hpp"

#include "kernels/math/elementwise_double.hpp"

namespace ganglion::exchange::to_nir {
namespace {

using equations::Function;
using equations::Op;
using equations::Term;
using equations::TermId;

// A neuron has about ten, and each test can double them.
constexpr std::size_t most_parts = 256;

constexpr const char* not_linear = "it applies a function that is not linear, and NIR has only thresholds";
constexpr const char* moves_values = "it picks, moves or adds up values in a way that NIR cannot say";

double constant_value(Function function, double a, double b, double c) {
  if (kernels::has_double_form(function)) return kernels::double_value(function, a, b, c);
  if (function == Function::expm1) return std::expm1(a);
  return kernels::function_value(function, static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
}

// For a broadcast, a permutation or a slice of an array of the shape `from`.
Pattern viewed_pattern(const Pattern& pattern, const Shape& from, const Term& view) {
  if (pattern.size() == 1) return pattern;
  Shape own(view.shape.size());
  for (std::int64_t back = 1, stride = 1; back <= std::ssize(from); stride *= from[from.size() - back++])
    own[own.size() - back] = from[from.size() - back] > 1 ? stride : 0;
  Shape strides = own;
  std::int64_t first = 0;
  for (std::size_t axis = 0; view.op == Op::permute && axis < own.size(); ++axis)
    strides[axis] = own[view.parameters[axis]];
  if (view.op == Op::slice) {
    first = own[view.parameters[0]] * view.parameters[1];
    strides[view.parameters[0]] *= view.parameters[2];
  }
  const auto repeating =
      std::ranges::find_if(strides, [](std::int64_t stride) { return stride != 0; }) - strides.begin();
  std::vector<double> values(element_count({view.shape.begin() + repeating, view.shape.end()}));
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    std::int64_t place = first;
    for (std::int64_t axis = std::ssize(strides) - 1, rest = index; axis >= repeating; rest /= view.shape[axis--])
      place += rest % view.shape[axis] * strides[axis];
    values[index] = pattern[place];
  }
  return Pattern(std::move(values));
}

}  // namespace

Form Form::of_atom(AtomId atom) {
  Form form;
  form.add({atom}, 1);
  return form;
}

void Form::add(const Monomial& monomial, const Pattern& factor) {
  Pattern& sum = parts[monomial];
  sum = sum + factor;
  if (sum.is(0)) parts.erase(monomial);
}

bool Form::is_linear() const {
  return std::ranges::all_of(parts, [](const auto& part) { return part.first.size() <= 1; });
}

std::optional<AtomId> Form::sole_atom() const {
  if (parts.size() != 1 || parts.begin()->first.size() != 1) return std::nullopt;
  return *parts.begin()->first.begin();
}

Form Form::given(AtomId atom, bool is_raised) const {
  Form form;
  for (const auto& [monomial, each] : parts) {
    Monomial others = monomial;
    if (others.erase(atom) == 0 || is_raised) form.add(others, each);
  }
  return form;
}

Form operator+(Form a, const Form& b) {
  for (const auto& [monomial, factor] : b.parts) a.add(monomial, factor);
  return a;
}

Form operator*(const Pattern& factor, const Form& form) {
  Form scaled;
  for (const auto& [monomial, each] : form.parts) scaled.add(monomial, factor * each);
  return scaled;
}

Forms::Forms(const equations::System& system, Constants constants, std::int64_t rows)
    : system_(system), terms_(system.terms), constants_(std::move(constants)), rows_(rows) {
  constants_[system.learning.id] = 0;
  ranges_ = ranges_of(system, constants_);
}

Form Forms::added(Atom atom) {
  atoms_.push_back(std::move(atom));
  return Form::of_atom(static_cast<AtomId>(atoms_.size()) - 1);
}

// The first obstacle is the one to tell of.
Form Forms::unknown(const std::string& cause, const std::vector<Form>& from) {
  for (const Form& form : from) {
    for (const auto& [monomial, factor] : form.parts) {
      for (const AtomId id : monomial) {
        if (atoms_[id].kind == Atom::Kind::unknown) return added(atoms_[id]);
      }
    }
  }
  return added({.kind = Atom::Kind::unknown, .cause = cause});
}

AtomId Forms::old(int state) {
  if (olds_.contains(state)) return olds_.at(state);
  const TermId id = variable_of(system_, system_.states[state]);
  return olds_[state] = *added({.kind = Atom::Kind::old,
                                .index = state,
                                .shape = terms_[id].shape,
                                .is_flag = ranges_[id].is_flag()})
                             .sole_atom();
}

// Each time step puts a value in front of it, and drops its last.
bool Forms::is_queue(int state) const {
  const equations::State& queue = system_.states[state];
  const Term& next = terms_[queue.next.id];
  if (next.op != Op::assemble || next.parameters != std::vector{1, 0, 1, 1, 1}) return false;
  const Term& kept = terms_[next.inputs[1]];
  return kept.op == Op::slice && kept.inputs[0] == queue.value.id && kept.parameters == std::vector{1, 0, 1} &&
         ranges_[queue.start.id] == Range{0, 0, true};
}

const Form& Forms::next_of(int state) {
  const TermId id = system_.states[state].next.id;
  if (!spelled_.contains(id)) spelled_[id] = spelled_out(id);
  return spelled_.at(id);
}

const Form& Forms::newest_in(int queue) { return of(terms_[system_.states[queue].next.id].inputs[0]); }

const Form& Forms::of(TermId id) {
  if (forms_.contains(id)) return forms_.at(id);
  for (int state = 0; state < std::ssize(system_.states); ++state) {
    if (system_.states[state].next.id != id) continue;
    const Form& next = next_of(state);
    const auto remembers = [&](const auto& part) { return part.first.contains(old(state)); };
    if (is_queue(state) || std::ranges::any_of(next.parts, remembers))
      return forms_[id] = added({.kind = Atom::Kind::fresh, .index = state, .shape = terms_[id].shape});
  }
  return forms_[id] = spelled_.contains(id) ? spelled_.at(id) : spelled_out(id);
}

Form Forms::spelled_out(TermId id) {
  const Term& term = terms_[id];
  if (ranges_[id].low == ranges_[id].high) return Form(ranges_[id].low);
  switch (term.op) {
    case Op::number: return Form(term.number);
    case Op::variable: return of_variable(id);
    case Op::arange: {
      std::vector<double> values(term.shape[0]);
      std::iota(values.begin(), values.end(), 0.0);
      return Form(Pattern(std::move(values)));
    }
    case Op::uniform:
    case Op::normal:
      return unknown(
          "it draws random numbers, and NIR has no noise; on the command line, --input can leave a node of noise "
          "outside");
    case Op::stop_gradient:
    case Op::reshape: return of(term.inputs[0]);
    case Op::broadcast:
    case Op::permute:
    case Op::slice: return of_view(term);
    case Op::apply: return of_function(term);
    case Op::product: return of_product(term);
    case Op::sum: return from_queue(term);
    default: return unknown(moves_values);
  }
}

Form Forms::of_variable(TermId id) {
  if (constants_.contains(id)) return Form(constants_.at(id));
  for (int state = 0; state < std::ssize(system_.states); ++state) {
    if (variable_of(system_, system_.states[state]) == id) return Form::of_atom(old(state));
  }
  for (int index = 0; index < std::ssize(system_.inputs); ++index) {
    if (system_.inputs[index].variable.id == id)
      return added({.kind = Atom::Kind::input, .index = index, .shape = terms_[id].shape});
  }
  return unknown("it uses 'step', and NIR has no clock");
}

Form Forms::of_view(const Term& term) {
  const Form& input = of(term.inputs[0]);
  if (input.is_constant()) return Form(viewed_pattern(input.constant(), terms_[term.inputs[0]].shape, term));
  return term.op == Op::slice ? from_queue(term) : unknown(moves_values, {input});
}

// A slice or a weighted sum that takes each value from one place of a queue.
Form Forms::from_queue(const Term& term) {
  const Form& input = of(term.inputs[0]);
  const std::optional<AtomId> sole = input.sole_atom();
  const bool is_state = sole && (atoms_[*sole].kind == Atom::Kind::old || atoms_[*sole].kind == Atom::Kind::fresh);
  if (!is_state || !is_queue(atoms_[*sole].index) || terms_[term.inputs[0]].shape != atoms_[*sole].shape)
    return unknown(moves_values, {input});
  const Atom& queue = atoms_[*sole];
  Shape single = queue.shape;
  const std::int64_t length = std::exchange(single[1], 1);
  const std::int64_t width = element_count(single) / single[0];
  const Pattern factor = input.factor({*sole});
  if (term.shape != single || length * width % factor.size() != 0) return unknown(moves_values);
  std::vector<double> steps(width);
  for (std::int64_t index = 0; index < width; ++index) {
    int found = 0;
    for (std::int64_t age = 0; age < length; ++age) {
      const double weight = term.op == Op::slice && age != term.parameters[1] ? 0 : factor[age * width + index];
      found += weight == 0 ? 0 : weight == 1 ? 1 : 2;
      if (weight == 1) steps[index] = static_cast<double>(queue.kind == Atom::Kind::old ? age + 1 : age);
    }
    if (found != 1) return unknown(moves_values);
  }
  single.erase(single.begin() + 1);
  return added(
      {.kind = Atom::Kind::delayed, .index = queue.index, .shape = single, .values = Pattern(std::move(steps))});
}

Form Forms::of_product(const Term& term) {
  const Form& rows = of(term.inputs[0]);
  const Form& matrix = of(term.inputs[1]);
  if (rows.parts.empty() || matrix.parts.empty()) return {};
  if (!matrix.is_constant() || rows.is_constant() || term.shape.size() != 2 || term.shape[0] != rows_)
    return unknown("NIR multiplies only a whole sample by a fixed matrix, as in x @ W", {rows, matrix});
  return added({.kind = Atom::Kind::product, .index = term.inputs[1], .shape = term.shape, .operand = rows});
}

// What is added to a bare product is its bias.
Form Forms::plus(const Form& a, const Form& b) {
  const std::optional<AtomId> sole = a.sole_atom();
  if (!sole || atoms_[*sole].kind != Atom::Kind::product || !a.factor({*sole}).is(1) || !b.is_constant()) return a + b;
  Atom affine = atoms_[*sole];
  affine.values = affine.values + b.constant();
  return added(std::move(affine));
}

Form Forms::times(const Form& a, const Form& b) {
  if (a.parts.size() * b.parts.size() > most_parts) return unknown("it has more cases than a neuron of NIR", {a, b});
  Form product;
  for (const auto& [left, first] : a.parts) {
    for (const auto& [right, second] : b.parts) {
      const auto is_value = [&](AtomId id) { return !atoms_[id].is_flag; };
      if (std::ranges::any_of(left, is_value) && std::ranges::any_of(right, is_value))
        return unknown("it multiplies two values that both change, as a conductance does, and NIR is linear", {a, b});
      Monomial both = left;
      both.insert(right.begin(), right.end());
      product.add(both, first * second);
    }
  }
  return product;
}

Form Forms::test(const Form& operand, bool includes_zero, const Shape& shape) {
  const auto passes = [&](double value) { return value > 0 || (includes_zero && value == 0) ? 1.0 : 0.0; };
  if (operand.is_constant()) return Form(combined(passes, operand.constant()));
  const std::optional<AtomId> sole = (operand - Form(operand.constant())).sole_atom();
  if (sole && atoms_[*sole].is_flag) {
    const Pattern without = combined(passes, operand.constant());
    return Form(without) + (combined(passes, operand.given(*sole, true).constant()) - without) * Form::of_atom(*sole);
  }
  for (AtomId id = 0; id < std::ssize(atoms_); ++id) {
    const Atom& known = atoms_[id];
    if (known.kind != Atom::Kind::test) continue;
    const bool is_alike = known.includes_zero == includes_zero;
    if (is_alike && (known.operand - operand).parts.empty()) return Form::of_atom(id);
    if (!is_alike && (known.operand + operand).parts.empty()) return Form(1) - Form::of_atom(id);
  }
  return added(
      {.kind = Atom::Kind::test, .shape = shape, .operand = operand, .is_flag = true, .includes_zero = includes_zero});
}

// Whether it is above 0.5, as a condition must be.
Form Forms::raised(TermId id) {
  const Term& term = terms_[id];
  if (ranges_[id].is_flag()) return of(id);
  if (ranges_[id].low > 0.5 || ranges_[id].high <= 0.5) return Form(ranges_[id].low > 0.5 ? 1 : 0);
  if (term.op != Op::apply || term.function != Function::where) return test(of(id) - Form(0.5), false, term.shape);
  const Form otherwise = raised(term.inputs[2]);
  return otherwise + times(raised(term.inputs[0]), raised(term.inputs[1]) - otherwise);
}

Form Forms::of_function(const Term& term) {
  std::vector<Form> x;
  for (const TermId input : term.inputs) x.push_back(of(input));
  if (std::ranges::all_of(x, &Form::is_constant)) {
    x.resize(3);
    const auto value = [&](double a, double b, double c) { return constant_value(term.function, a, b, c); };
    return Form(combined(value, x[0].constant(), x[1].constant(), x[2].constant()));
  }
  const auto is_raised = [&](int input) { return raised(term.inputs[input]); };
  switch (term.function) {
    case Function::identity: return x[0];
    case Function::negate: return -1 * x[0];
    case Function::add: return x[0].is_constant() ? plus(x[1], x[0]) : plus(x[0], x[1]);
    case Function::subtract: return x[0] - x[1];
    case Function::multiply: return times(x[0], x[1]);
    case Function::divide: return x[1].is_constant() ? 1 / x[1].constant() * x[0] : unknown(not_linear, x);
    case Function::where: return x[2] + times(is_raised(0), x[1] - x[2]);
    case Function::spike: return test(x[0], false, term.shape);
    case Function::less: return test(x[1] - x[0], false, term.shape);
    case Function::at_most: return test(x[1] - x[0], true, term.shape);
    case Function::inverse: return Form(1) - is_raised(0);
    case Function::both: return times(is_raised(0), is_raised(1));
    case Function::either: return Form(1) - times(Form(1) - is_raised(0), Form(1) - is_raised(1));
    default: return unknown(not_linear, x);
  }
}

}  // namespace ganglion::exchange::to_nir
