#include "exchange/from_onnx/value.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace ganglion::exchange {
namespace {

// For constants that a few bytes of a model can ask for.
void require_modest(const Shape& shape) {
  constexpr std::int64_t most_values = std::int64_t{1} << 26U;
  if (element_count(shape) > most_values)
    refuse("it would make a constant of the shape {}, which is too large", shape_text(shape));
}

// `steps` says how far each axis of the result moves in the constant.
Value walked(const Value& constant, const Shape& shape, const Shape& steps) {
  std::vector<double> values(element_count(shape));
  Shape place(shape.size());
  std::int64_t from = 0;
  for (double& value : values) {
    value = (*constant.constant)[from];
    for (std::size_t axis = shape.size(); axis-- > 0; place[axis] = 0) {
      from += steps[axis];
      if (++place[axis] < shape[axis]) break;
      from -= steps[axis] * shape[axis];
    }
  }
  Value result = constant.with(shape, std::move(values));
  result.initializer = constant.initializer;
  return result;
}

bool is_along_channels(const Value& wire, int axis) {
  return wire.source.sample.size() == 3 && wire.size_between(0, axis) == 1 && wire.source.sample[0] == wire.shape[axis];
}

Source range_of_wire(Blueprint& blueprint, const Value& wire, int axis, std::int64_t first, std::int64_t count) {
  const std::int64_t length = wire.shape[axis];
  const std::int64_t outer = wire.size_between(0, axis);
  std::int64_t inner = wire.size_between(axis + 1, wire.rank());
  if (outer == 1 && wire.source.sample == Shape{length, inner} && first == length - 1)
    return {blueprint.add_reading("last", "LastStep", {wire.source}), {inner}};
  Source input = wire.source;
  Shape sample = input.sample;
  if (is_along_channels(wire, axis)) {
    inner = 1;
    sample[0] = count;
  } else {
    input = blueprint.reshaped(input, rows_of(outer, length * inner));
    sample = rows_of(outer, count * inner);
  }
  return {blueprint.add_reading("", "Slice", {input}, {{"start", first * inner}, {"end", (first + count) * inner}}),
          sample};
}

// The indices pick the rows of an image.
Source scattered_of_wire(Blueprint& blueprint, const Value& wire, int axis, const Shape& indices) {
  Shape sample{wire.size_between(0, axis), wire.shape[axis], wire.size_between(axis + 1, wire.rank())};
  const Source image = blueprint.reshaped(wire.source, sample);
  sample[1] = std::ssize(indices);
  return {blueprint.add("picked", "Resize", {image.name},
                        {{"size", Shape{sample[1], sample[2]}}, {"method", "nearest"}, {"rows", indices}}),
          sample};
}

bool counts_by(const Shape& indices, int step) {
  return std::ranges::adjacent_find(indices, [&](std::int64_t a, std::int64_t b) { return b != a + step; }) ==
         indices.end();
}

// A Join does not broadcast, so a constant gets a row for each of the wire's.
Value as_wire(Blueprint& blueprint, const Value& constant, const Value& wire) {
  const Value one = taken(blueprint, Value{.shape = {wire.size()}, .source = wire.source}, 0, {0});
  Value values = combined(blueprint, "spread", "where({0}, {1}, {1})", {one, constant});
  values.shape = constant.shape;
  return values;
}

}  // namespace

Value Value::of(Shape shape, std::vector<double> values) { return Value{}.with(std::move(shape), std::move(values)); }

Value Value::of_integers(const Shape& values) {
  return Value{.kind = onnx::Kind::whole, .type = ElementType::i64}.with({std::ssize(values)},
                                                                         {values.begin(), values.end()});
}

Value Value::with(Shape new_shape, std::vector<double> values) const {
  return {.shape = std::move(new_shape),
          .kind = kind,
          .type = type,
          .constant = std::make_shared<const std::vector<double>>(std::move(values))};
}

int Value::axis_at(std::int64_t axis, int more_axes) const {
  const int count = rank() + more_axes;
  if (axis < -count || axis >= count) refuse("a tensor of {} axes has no axis {}", count, axis);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

void Value::require_within_sample(int axis) const {
  if (axis == batch_axis) refuse("it works across the rows of the batch");
}

Value Value::from(Source output, Shape new_shape) const {
  if (element_count(new_shape) == 0) refuse("its result is empty");
  return {.shape = std::move(new_shape),
          .kind = kind,
          .type = type,
          .source = std::move(output),
          .batch_axis = batch_axis,
          .batch_lead = batch_lead,
          .has_one_reader = true};
}

Value with_axes(Value value, const Shape& axes) {
  std::set<int> places;
  for (const std::int64_t axis : axes) places.insert(value.axis_at(axis, static_cast<int>(axes.size())));
  if (places.size() < axes.size()) refuse("it names an axis twice");
  for (const int place : places) {
    value.shape.insert(value.shape.begin() + place, 1);
    if (place <= value.batch_axis) ++value.batch_axis;
  }
  return value;
}

Value without_axes(Value value, const Shape& axes) {
  std::set<int, std::greater<>> places;
  for (const std::int64_t axis : axes) places.insert(value.axis_at(axis));
  for (const int place : places) {
    value.require_within_sample(place);
    if (value.shape[place] != 1) refuse("axis {} of {} cannot be dropped", place, shape_text(value.shape));
    value.shape.erase(value.shape.begin() + place);
    if (place < value.batch_axis) --value.batch_axis;
  }
  return value;
}

Shape broadcast_shape(const std::vector<Value>& values) {
  Shape joint;
  for (const Value& value : values) {
    joint.insert(joint.begin(), std::max<std::int64_t>(0, value.rank() - std::ssize(joint)), 1);
    auto size = joint.end() - value.rank();
    for (const std::int64_t own : value.shape) {
      if (own != 1 && *size != 1 && own != *size)
        refuse("the shapes {} and {} do not broadcast", shape_text(joint), shape_text(value.shape));
      if (own != 1) *size = own;
      ++size;
    }
  }
  return joint;
}

Value expanded(const Value& constant, const Shape& shape) {
  if (constant.shape == shape) return constant;
  if (broadcast_shape({constant, {.shape = shape}}) != shape)
    refuse("{} does not broadcast to {}", shape_text(constant.shape), shape_text(shape));
  require_modest(shape);
  Shape steps(shape.size() - constant.rank());
  for (int axis = 0; axis < constant.rank(); ++axis)
    steps.push_back(constant.shape[axis] == 1 ? 0 : constant.size_between(axis + 1, constant.rank()));
  return walked(constant, shape, steps);
}

Value transposed(Blueprint& blueprint, const Value& value, const Shape& order) {
  Shape own(value.rank());
  std::iota(own.begin(), own.end(), 0);
  if (!std::ranges::is_permutation(order, own)) refuse("{} is no order of {} axes", shape_text(order), value.rank());
  Value result = value;
  Shape steps;
  for (int axis = 0; axis < value.rank(); ++axis) {
    result.shape[axis] = value.shape[order[axis]];
    steps.push_back(value.size_between(static_cast<int>(order[axis]) + 1, value.rank()));
    if (order[axis] == value.batch_axis) result.batch_axis = axis;
  }
  if (value.constant) return walked(value, result.shape, steps);

  // Axes of one move no value.
  std::erase_if(own, [&](std::int64_t axis) { return value.shape[axis] == 1; });
  Shape before;
  Shape after;
  Shape moves;
  for (const std::int64_t axis : own) before.push_back(value.shape[axis]);
  for (const std::int64_t axis : order) {
    if (value.shape[axis] == 1) continue;
    moves.push_back(std::ranges::find(own, axis) - own.begin());
    after.push_back(value.shape[axis]);
  }
  if (!std::ranges::is_sorted(moves))
    result.source = {
        blueprint.add_reading("", "Transpose", {blueprint.reshaped(value.source, before)}, {{"axes", moves}}), after};
  return result;
}

Value taken(Blueprint& blueprint, const Value& value, int axis, const Shape& indices) {
  const std::int64_t length = value.shape[axis];
  const std::int64_t outer = value.size_between(0, axis);
  const std::int64_t inner = value.size_between(axis + 1, value.rank());
  if (std::ranges::any_of(indices, [&](std::int64_t index) { return index < 0 || index >= length; }))
    refuse("an index lies outside an axis of {}", length);
  if (std::ssize(indices) == length && counts_by(indices, 1)) return value;
  Shape shape = value.shape;
  shape[axis] = std::ssize(indices);
  if (value.constant) {
    if (element_count(shape) > value.size()) require_modest(shape);
    std::vector<double> values;
    for (std::int64_t row = 0; row < outer && element_count(shape) > 0; ++row) {
      for (const std::int64_t index : indices)
        std::copy_n(value.constant->begin() + (row * length + index) * inner, inner, std::back_inserter(values));
    }
    Value part = value.with(shape, std::move(values));
    part.initializer = value.initializer;
    return part;
  }

  value.require_within_sample(axis);
  if (indices.empty()) refuse("its result is empty");
  if (counts_by(indices, 1)) return value.from(range_of_wire(blueprint, value, axis, indices[0], shape[axis]), shape);
  if (outer == 1 && shape[axis] == length && counts_by(indices, -1))
    return value.from(
        {blueprint.add("", "Reverse", {blueprint.reshaped(value.source, {length, inner}).name}), {length, inner}},
        shape);
  constexpr std::size_t most_parts = 64;
  if (indices.size() > most_parts) return value.from(scattered_of_wire(blueprint, value, axis, indices), shape);
  std::vector<Value> parts;
  for (const std::int64_t index : indices) parts.push_back(taken(blueprint, value, axis, {index}));
  return joined(blueprint, parts, axis);
}

Value joined(Blueprint& blueprint, const std::vector<Value>& parts, int axis) {
  if (parts.size() == 1) return parts[0];
  const auto wire = std::ranges::find_if(parts, [](const Value& part) { return !part.constant; });
  const Value& first = wire != parts.end() ? *wire : parts[0];
  Shape shape = first.shape;
  shape.at(axis) = 0;
  for (const Value& part : parts) {
    Shape expected = part.shape;
    if (part.rank() == first.rank()) expected[axis] = shape[axis] += part.shape[axis];
    if (expected != shape ||
        (!part.constant && (part.batch_axis != first.batch_axis || part.batch_lead != first.batch_lead)))
      refuse("{} and {} cannot be joined along axis {}", shape_text(first.shape), shape_text(part.shape), axis);
  }
  const std::int64_t outer = first.size_between(0, axis);
  if (wire == parts.end()) {
    require_modest(shape);
    std::vector<double> values;
    for (std::int64_t row = 0; row < outer && element_count(shape) > 0; ++row) {
      for (const Value& part : parts)
        std::copy_n(part.constant->begin() + row * (part.size() / outer), part.size() / outer,
                    std::back_inserter(values));
    }
    Value whole = first.with(shape, std::move(values));
    whole.initializer = first.initializer;
    return whole;
  }

  first.require_within_sample(axis);
  const auto sample_of = [&](const Shape& part) {
    return is_along_channels(first, axis) ? Shape{part[axis], first.source.sample[1], first.source.sample[2]}
                                          : rows_of(outer, element_count(part) / outer);
  };
  std::vector<std::string> inputs;
  inputs.reserve(parts.size());
  for (const Value& part : parts)
    inputs.push_back(
        blueprint.reshaped((part.constant ? as_wire(blueprint, part, first) : part).source, sample_of(part.shape))
            .name);
  return first.from({blueprint.add("", "Join", inputs), sample_of(shape)}, shape);
}

Value reduced(Blueprint& blueprint, const std::string& kind, const Value& wire, const Shape& axes) {
  std::set<int> chosen;
  for (const std::int64_t axis : axes) wire.require_within_sample(*chosen.insert(wire.axis_at(axis)).first);
  Shape order(wire.rank());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](std::int64_t axis) { return !chosen.contains(static_cast<int>(axis)); });
  Shape shape = wire.shape;
  for (const int axis : chosen) shape[axis] = 1;
  const std::int64_t rows = element_count(shape);
  const Source input = blueprint.reshaped(transposed(blueprint, wire, order).source, rows_of(rows, wire.size() / rows));
  return wire.from({blueprint.add(kind, "Reduce", {input.name}, {{"kind", kind}}), rows_of(rows, 1)}, shape);
}

}  // namespace ganglion::exchange
