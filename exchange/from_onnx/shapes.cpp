// Operators that move values, and those that exporters compute shapes with.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "exchange/from_onnx/element_types.hpp"
#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;

Shape counting(std::int64_t first, std::int64_t end, std::int64_t step = 1) {
  constexpr std::size_t longest = 1 << 24;
  Shape indices;
  for (std::int64_t index = first; step > 0 ? index < end : index > end; index += step) {
    if (indices.size() == longest) refuse("it counts through more than {} indices", longest);
    indices.push_back(index);
  }
  return indices;
}

// The batch must lie within one axis of the new shape.
Value in_shape(Op op, Value value, const Shape& shape) {
  if (element_count(shape) != element_count(op.whole_shape(value)))
    refuse("{} does not fit the shape {}", shape_text(op.whole_shape(value)), shape_text(shape));
  const std::int64_t before =
      value.batch_axis == no_batch_axis ? 0 : value.size_between(0, value.batch_axis) * value.batch_lead;
  value.shape = shape;
  if (value.batch_axis == no_batch_axis) return value;
  for (value.batch_axis = 0; value.batch_axis < value.rank(); ++value.batch_axis) {
    const std::int64_t outer = value.size_between(0, value.batch_axis);
    if (before % outer != 0) break;
    value.batch_lead = before / outer;
    if (shape[value.batch_axis] % (value.batch_lead * op.batch) != 0) continue;
    value.shape[value.batch_axis] /= op.batch;
    return value;
  }
  refuse("it works across the rows of the batch");
}

Value reshape(Op op) {
  const Shape old = op.whole_shape(op.input(0));
  Shape shape = op.constant_integers(1);
  for (std::size_t axis = 0; axis < std::min(shape.size(), old.size()); ++axis) {
    if (shape[axis] == 0 && op.integer("allowzero", 0) == 0) shape[axis] = old[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = element_count(old) / std::max<std::int64_t>(1, element_count(shape));
  }
  return in_shape(op, op.input(0), shape);
}

Value flatten(Op op) {
  const Value whole{.shape = op.whole_shape(op.input(0))};
  const std::int64_t given = op.integer("axis", 1);
  const int axis = whole.axis_at(given, given < 0 ? 0 : 1);
  return in_shape(op, op.input(0), {whole.size_between(0, axis), whole.size_between(axis, whole.rank())});
}

Value squeeze(Op op) {
  const Shape shape = op.whole_shape(op.input(0));
  Shape ones = counting(0, std::ssize(shape));
  std::erase_if(ones, [&](std::int64_t axis) { return shape[axis] != 1; });
  return without_axes(op.input(0), op.listed(1, "axes").value_or(ones));
}

Shape sliced_indices(std::int64_t length, std::int64_t start, std::int64_t end, std::int64_t step) {
  if (step == 0) refuse("its step is 0");
  if (length == 0) return {};
  const auto place = [&](std::int64_t index, std::int64_t least) {
    return std::clamp(index < 0 ? index + length : index, least, step > 0 ? length : length - 1);
  };
  return counting(place(start, 0), place(end, step > 0 ? 0 : -1), step);
}

Value slice(Op op) {
  Value value = op.input(0);
  const Shape starts = op.listed(1, "starts").value_or(Shape{});
  const Shape ends = op.listed(2, "ends").value_or(Shape{});
  const Shape axes = op.listed(3, "axes").value_or(counting(0, std::ssize(starts)));
  const Shape steps = op.listed(4, "steps").value_or(Shape(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size())
    refuse("its lists differ in length");
  for (std::size_t index = 0; index < starts.size(); ++index) {
    const int axis = value.axis_at(axes[index]);
    const std::int64_t length = op.whole_shape(value)[axis];
    const Shape indices = sliced_indices(length, starts[index], ends[index], steps[index]);
    if (indices == counting(0, length)) continue;
    value.require_within_sample(axis);
    value = taken(op.blueprint, value, axis, indices);
  }
  return value;
}

std::vector<Value> split(Op op) {
  const Value& whole = op.input(0);
  const int axis = whole.axis_at(op.integer("axis", 0));
  whole.require_within_sample(axis);
  const std::int64_t length = whole.shape[axis];
  const std::int64_t count = std::ssize(op.node.outputs);
  std::vector<Value> parts;
  std::int64_t first = 0;
  for (const std::int64_t size : op.listed(1, "split").value_or(Shape(count, (length + count - 1) / count))) {
    const std::int64_t end = first + std::clamp<std::int64_t>(size, 0, length - first);
    parts.push_back(taken(op.blueprint, whole, axis, counting(std::exchange(first, end), end)));
  }
  return parts;
}

Value constant(Op op) {
  if (const auto tensor = op.get<std::shared_ptr<const onnx::Tensor>>("value", nullptr);
      tensor && tensor->kind != onnx::Kind::other)
    return Value{.kind = tensor->kind, .type = tensor->type}.with(tensor->shape, tensor->values);
  if (op.has("value_ints")) return Value::of_integers(op.get<Shape>("value_ints", {}));
  if (op.has("value_int")) return without_axes(Value::of_integers({op.integer("value_int", 0)}), {0});
  if (op.has("value_float")) return Value::of({}, {op.number("value_float", 0)});
  if (!op.has("value_floats")) refuse("Ganglion reads only constants that are numbers");
  const auto values = op.get<std::vector<double>>("value_floats", {});
  return Value::of({std::ssize(values)}, values);
}

Value constant_of_shape(Op op) {
  return expanded(op.has("value") ? in_shape(op, constant(op), {}) : Value::of({}, {0}), op.constant_integers(0));
}

Value expand(Op op) {
  const Value& value = op.input(0);
  const Shape shape = broadcast_shape({{.shape = op.whole_shape(value)}, {.shape = op.constant_integers(1)}});
  if (value.constant) return expanded(value, shape);
  if (element_count(shape) == element_count(op.whole_shape(value))) return in_shape(op, value, shape);
  Value copies = combined(op.blueprint, "expand", "{0} + {1}", {value, expanded(Value::of({}, {0}), shape)});
  copies.kind = value.kind;
  copies.type = value.type;
  return copies;
}

Value tile(Op op) {
  Value value = op.input(0);
  const Shape repeats = op.constant_integers(1);
  if (std::ssize(repeats) != value.rank()) refuse("it needs a count for each axis");
  for (int axis = 0; axis < value.rank(); ++axis) {
    constexpr std::int64_t most_copies = 10'000;
    if (repeats[axis] < 1 || repeats[axis] > most_copies) refuse("Ganglion makes from 1 to {} copies", most_copies);
    value = joined(op.blueprint, std::vector(repeats[axis], value), axis);
  }
  return value;
}

// Each value is the one before plus the step, rounded, as in ONNX's own definition.
Value range(Op op) {
  const Value& start = op.weights(0, {});
  const double step = op.weights(2, {}).constant->front();
  const double span = op.weights(1, {}).constant->front() - start.constant->front();
  const double count = std::ceil((start.kind == onnx::Kind::real ? stored_as(start.type, span) : span) / step);
  constexpr double longest = 1 << 24;
  if (!(count <= longest)) refuse("it counts through more than {} values", longest);
  std::vector<double> values(static_cast<std::size_t>(std::max(count, 0.0)), start.constant->front());
  for (std::size_t index = 1; index < values.size(); ++index)
    values[index] = stored_as(start.type, values[index - 1] + step);
  return start.with({std::ssize(values)}, values);
}

Value concat(Op op) {
  std::vector<Value> parts = op.all_inputs();
  const int axis = parts[0].axis_at(op.integer("axis", 1));
  const auto wire = std::ranges::find_if(parts, [](const Value& part) { return !part.constant; });
  for (Value& part : parts) {
    if (wire != parts.end() && part.constant && part.rank() == wire->rank() && wire->batch_axis != axis)
      part = for_one_sample(op.blueprint, part, *wire);
  }
  return joined(op.blueprint, parts, axis);
}

// As for the mask of causal attention.
Value triangle(Op op) {
  const Value& matrices = op.constant(0);
  const std::int64_t rows = matrices.shape[matrices.axis_at(-2)];
  const double diagonal = op.has_input(1) ? op.weights(1, {}).constant->front() : 0;
  std::vector<double> values = *matrices.constant;
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    const std::int64_t lead = index % matrices.shape.back() - index / matrices.shape.back() % rows;
    const double above = static_cast<double>(lead) - diagonal;
    if (op.integer("upper", 1) != 0 ? above < 0 : above > 0) values[index] = 0;
  }
  return matrices.with(matrices.shape, std::move(values));
}

Value depth_to_space(Op op) {
  const Shape shape = op.whole_shape(op.input(0));
  const std::int64_t side = op.integer("blocksize", 0);
  if (shape.size() != 4 || side < 1 || side > shape[1] / side) refuse("its 'blocksize' does not fit its input");
  const std::int64_t channels = shape[1] / side / side;
  const bool has_channels_first = op.text("mode", "DCR") == "CRD";
  const Value blocks = in_shape(op, op.input(0),
                                has_channels_first ? Shape{shape[0], channels, side, side, shape[2], shape[3]}
                                                   : Shape{shape[0], side, side, channels, shape[2], shape[3]});
  return in_shape(
      op, transposed(op.blueprint, blocks, has_channels_first ? Shape{0, 1, 4, 2, 5, 3} : Shape{0, 3, 4, 1, 5, 2}),
      {shape[0], channels, shape[2] * side, shape[3] * side});
}

Value shape_of(Op op) {
  const Value all = Value::of_integers(op.whole_shape(op.input(0)));
  return taken(op.blueprint, all, 0,
               sliced_indices(all.size(), op.integer("start", 0), op.integer("end", all.size()), 1));
}

}  // namespace

Translators shape_operators() {
  return {{"Identity", single([](Op op) { return op.input(0); })},
          {"Reshape", single(reshape)},
          {"Flatten", single(flatten)},
          {"Squeeze", single(squeeze)},
          {"Unsqueeze", single([](Op op) { return with_axes(op.input(0), op.listed(1, "axes").value_or(Shape{})); })},
          {"Transpose", single([](Op op) {
             return transposed(op.blueprint, op.input(0), op.get("perm", counting(op.input(0).rank() - 1, -1, -1)));
           })},
          {"Concat", single(concat)},
          {"Trilu", single(triangle)},
          {"DepthToSpace", single(depth_to_space)},
          {"Slice", single(slice)},
          {"Split", split},
          {"Constant", single(constant)},
          {"ConstantOfShape", single(constant_of_shape)},
          {"Expand", single(expand)},
          {"Tile", single(tile)},
          {"Range", single(range)},
          {"Shape", single(shape_of)}};
}

}  // namespace ganglion::exchange
