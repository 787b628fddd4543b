#include "nodes/equations/interpreter.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "engine/model/block.hpp"

namespace ganglion::equations {
namespace {

Tensor look_up(Interpreter& interpreter, const std::string& name) {
  if (const auto found = interpreter.names.find(name); found != interpreter.names.end()) {
    if (interpreter.used != nullptr) interpreter.used->insert(name);
    return found->second;
  }
  if (name == "True" || name == "False") return interpreter.terms.number(name == "True" ? 1 : 0);
  if (name == "None") refuse("None can stand only among indices, or for the axis of a reduction");
  if (name == "t") refuse("'t' has no value here; the time is step * dt");
  std::vector<std::string> known;
  for (const auto& [each, value] : interpreter.names) known.push_back(each);
  // Any short name is near some other, so there the likely slip is a missing declaration.
  const std::string suggestion = name.size() > 2 ? suggest(name, known) : "";
  refuse("'{}' has no value here.{}", name,
         suggestion.empty()
             ? " Assign to it earlier in the same key, or declare it under inputs, constants, weights or state"
             : suggestion);
}

// Python's rules: the bounds count from the end if negative, and are cut to the axis.
Tensor sliced(Interpreter& interpreter, Tensor x, int axis, const Formula& range) {
  const std::int64_t length = x.shape()[axis];
  const std::vector<Formula>& parts = range.arguments;
  const std::int64_t step = parts[2].is_name("None") ? 1 : interpreter.whole_number(parts[2], "a slice's step");
  if (step == 0) throw FormulaError(parts[2].position, "a slice's step cannot be 0");
  const std::int64_t low = step > 0 ? 0 : -1;
  const auto bound = [&](const Formula& part, bool is_start) {
    if (part.is_name("None")) return is_start == (step > 0) ? low : low + length;
    const std::int64_t given = interpreter.whole_number(part, "a slice's bound");
    return std::clamp(given < 0 ? given + length : given, low, low + length);
  };
  const std::int64_t first = bound(parts[0], true);
  const std::int64_t count = (bound(parts[1], false) - first + step - (step > 0 ? 1 : -1)) / step;
  if (count < 1) throw FormulaError(range.position, fmt::format("this slice of an axis of {} values is empty", length));
  return slice(x, axis, static_cast<int>(first), static_cast<int>(count), static_cast<int>(step));
}

}  // namespace

Tensor subscript(Interpreter& interpreter, const Formula& call) {
  Tensor x = interpreter.evaluate(call.arguments.front());
  const Shape whole = x.shape();
  const auto indices = std::span(call.arguments).subspan(1);
  const auto count = [&](const char* name) {
    return std::ranges::count_if(indices, [&](const Formula& index) { return index.is_name(name); });
  };
  const auto unnamed = std::ssize(whole) - (std::ssize(indices) - count("None") - count("..."));
  if (indices.empty() || count("True") + count("False") > 0) refuse("an index must be a number, a slice, None or ...");
  if (unnamed < 0) refuse("there are more indices than the shape {} has axes", shape_text(whole));
  if (count("...") > 1) refuse("'...' can stand only once among the indices");
  Shape shape;
  int axis = 0;
  for (const Formula& index : indices) {
    if (index.is_name("None")) {
      shape.push_back(1);
    } else if (index.is_name("...")) {
      for (std::int64_t i = 0; i < unnamed; ++i) shape.push_back(whole[axis++]);
    } else if (index.is_call(":")) {
      x = sliced(interpreter, x, axis, index);
      shape.push_back(x.shape()[axis++]);
    } else {
      if (!interpreter.evaluate(index).is_number())
        throw FormulaError(index.position, "an index must follow from constants; take(table, i) picks rows by values");
      const std::int64_t given = interpreter.whole_number(index, "an index");
      if (given < -whole[axis] || given >= whole[axis]) {
        throw FormulaError(index.position,
                           fmt::format("axis {} of the shape {} has no index {}", axis, shape_text(whole), given));
      }
      x = slice(x, axis, static_cast<int>(given < 0 ? given + whole[axis] : given), 1);
      ++axis;
    }
  }
  shape.insert(shape.end(), whole.begin() + axis, whole.end());
  return reshape(x, shape);
}

Tensor Interpreter::evaluate(const Formula& formula) {
  try {
    if (formula.kind == Formula::Kind::number) return terms.number(formula.number);
    if (formula.kind == Formula::Kind::name) return look_up(*this, formula.name);
    if (formula.is_call(","))
      refuse("a list cannot stand here; stack([a, b]) makes an array of values, and an axis is one number");
    return formula.is_call("[]") ? subscript(*this, formula) : call_function(*this, formula);
  } catch (const FormulaError&) {
    throw;
  } catch (const InputError& error) {
    throw FormulaError(formula.position, error.what());
  }
}

std::int64_t Interpreter::whole_number(const Formula& formula, const char* what) {
  const Tensor value = evaluate(formula);
  if (!value.is_number() || value.rank() > 0)
    throw FormulaError(formula.position, fmt::format("{} must be a number that follows from constants", what));
  // A size such as 0.1 * 30 misses its whole number by a rounding.
  const double number = terms.fixed_value(value);
  const double nearest = std::round(number);
  if (!(std::abs(number - nearest) <= 1e-12 * std::abs(nearest)))
    throw FormulaError(formula.position, fmt::format("{} must be a whole number, not {}", what, number));
  if (std::abs(nearest) > largest_block)
    throw FormulaError(formula.position, fmt::format("{} of {} is too large", what, number));
  return static_cast<std::int64_t>(nearest);
}

std::int64_t Interpreter::size(const Formula& formula) {
  const std::int64_t value = whole_number(formula, "a size");
  if (value < 1) throw FormulaError(formula.position, fmt::format("a size must be at least 1, not {}", value));
  return value;
}

int Interpreter::axis(const Formula& formula, int rank) {
  const std::int64_t given = whole_number(formula, "an axis");
  if (given < -rank || given >= rank) {
    throw FormulaError(formula.position, fmt::format("there is no axis {}: the value has {} {}", given, rank,
                                                     rank == 1 ? "axis" : "axes"));
  }
  return static_cast<int>(given < 0 ? given + rank : given);
}

}  // namespace ganglion::equations
