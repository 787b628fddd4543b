// Element-wise operators as an Expression.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "exchange/from_onnx/value.hpp"

namespace ganglion::exchange {
namespace {

bool is_uniform(const Value& constant) {
  return std::ranges::adjacent_find(*constant.constant, std::not_equal_to{}) == constant.constant->end();
}

// For each value, its sample in as few axes as a formula can broadcast.
std::vector<Shape> fold_axes(const std::vector<Value>& values, const Shape& shape) {
  constexpr int most_axes = 3;
  const bool must_merge = std::ranges::count_if(shape, [](std::int64_t size) { return size > 1; }) > most_axes;
  std::vector<Shape> samples(values.size());
  std::vector<bool> last_pattern;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    std::vector<bool> pattern;
    pattern.reserve(values.size());
    for (const Value& value : values) pattern.push_back(value.shape[axis] > 1);
    const bool merges = must_merge && std::exchange(last_pattern, pattern) == pattern;
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (!merges) samples[index].push_back(1);
      samples[index].back() *= values[index].shape[axis];
    }
  }
  if (samples[0].size() > most_axes) refuse("it broadcasts over more than {} separate axes", most_axes);
  return samples[0].empty() ? std::vector(values.size(), Shape{1}) : samples;
}

// Weights are finite. So a Parameter holds the largest floats in place of a mask's infinities, and `term`, which reads
// it, makes them overflow again.
std::vector<double> without_infinities(const Value& constant, std::string& term) {
  constexpr double largest = std::numeric_limits<float>::max();
  std::vector<double> values = *constant.constant;
  if (std::ranges::none_of(values, [](double value) { return std::isinf(value); })) return values;
  for (double& value : values) {
    if (std::abs(value) == largest) refuse("a constant holds both infinity and the largest float");
    value = std::clamp(value, -largest, largest);
  }
  term = fmt::format("where(abs({0}) < {1}, {0}, 2 * {0})", term, number_text(largest));
  return values;
}

Source as_parameter(Blueprint& blueprint, Value constant, const Shape& sample, std::string& term) {
  constant.constant = std::make_shared<const std::vector<double>>(without_infinities(constant, term));
  return stored(blueprint, constant, sample);
}

}  // namespace

Source stored(Blueprint& blueprint, const Value& constant, const Shape& sample) {
  Shape shape = sample;
  shape.insert(shape.begin(), 1);
  const std::string node = blueprint.add(constant.initializer.empty() ? "constant" : constant.initializer, "Parameter",
                                         {}, {{"shape", shape}});
  blueprint.give(node, "values", shape, *constant.constant);
  if (constant.initializer.empty()) blueprint.freeze(node);
  return {node, sample};
}

Value for_one_sample(Blueprint& blueprint, const Value& constant, const Value& wire) {
  const int axis = wire.batch_axis;
  if (axis == no_batch_axis || constant.shape[axis] == 1) return constant;
  Value first = taken(blueprint, constant, axis, {0});
  if (*expanded(first, constant.shape).constant != *constant.constant)
    refuse("it treats each row of the batch differently");
  return first;
}

Value combined(Blueprint& blueprint, const std::string& hint, const std::string& formula, std::vector<Value> values) {
  const int rank = std::ranges::max(values, {}, &Value::rank).rank();
  for (Value& value : values) {
    while (value.rank() < rank) value = with_axes(value, {0});
  }
  const auto first_wire = std::ranges::find_if(values, [](const Value& value) { return !value.constant; });
  if (first_wire == values.end()) refuse("Ganglion cannot work it out from constants alone");
  const Value wire = *first_wire;  // NOLINT(performance-unnecessary-copy-initialization): `values` is changed below
  for (Value& value : values) {
    if (value.size() == 0) refuse("an input is empty");
    if (value.constant) {
      value = for_one_sample(blueprint, value, wire);
    } else if (value.batch_axis != wire.batch_axis || value.batch_lead != wire.batch_lead ||
               (wire.batch_axis != no_batch_axis && value.shape[wire.batch_axis] != wire.shape[wire.batch_axis])) {
      refuse("it works across the rows of the batch");
    }
  }

  const Shape shape = broadcast_shape(values);
  const auto is_number = [&](const Value& value) {
    return value.constant &&
           (value.size() == 1 || (value.initializer.empty() && wire.shape == shape && is_uniform(value)));
  };
  const bool keeps_its_form =
      std::ranges::all_of(values, [&](const Value& value) { return value.shape == shape || is_number(value); });
  const std::vector<Shape> samples =
      keeps_its_form ? std::vector(values.size(), wire.source.sample) : fold_axes(values, shape);
  std::array<std::string, 3> terms;
  std::vector<Source> inputs;
  std::vector<Value> outlines;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Value& value = values[index];
    terms.at(index) = is_number(value) ? number_text(value.constant->front()) : std::string(1, "xyz"[inputs.size()]);
    if (is_number(value)) continue;
    inputs.push_back(value.constant ? as_parameter(blueprint, value, samples[index], terms.at(index))
                                    : blueprint.reshaped(value.source, samples[index]));
    outlines.push_back({.shape = samples[index]});
  }
  const std::string text = fmt::format(fmt::runtime(formula), terms[0], terms[1], terms[2]);
  Value result = wire.from(blueprint.formula(hint, text, inputs, broadcast_shape(outlines)), shape);
  const auto real = std::ranges::find(values, onnx::Kind::real, &Value::kind);
  result.kind = onnx::Kind::real;
  result.type = real != values.end() ? real->type : ElementType::f32;
  result.has_one_reader = text != "x";
  return result;
}

}  // namespace ganglion::exchange
