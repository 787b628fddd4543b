// Products, normalisation, and what sums over an axis.
#include <algorithm>
#include <numeric>

#include "exchange/from_onnx/idioms.hpp"
#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;

Shape axes_from(int first, int end) {
  Shape axes(std::max(0, end - first));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Value swapped(Blueprint& blueprint, const Value& value, int first, int second) {
  Shape order = axes_from(0, value.rank());
  std::swap(order[value.axis_at(first)], order[value.axis_at(second)]);
  return transposed(blueprint, value, order);
}

// The weights are [units, inputs].
Value dense(Blueprint& blueprint, const Value& input, const Value& weights) {
  input.require_within_sample(input.axis_at(-1));
  const std::int64_t units = weights.shape[0];
  const std::int64_t rows = input.size() / input.shape.back();
  if (weights.shape[1] != input.shape.back() || units == 0)
    refuse("rows of {} values cannot be multiplied by weights for {}", input.shape.back(), weights.shape[1]);
  // A Dense flattens an image by itself.
  const bool is_image = rows == 1 && input.source.sample.size() >= 3;
  const Source source = is_image ? input.source : blueprint.reshaped(input.source, rows_of(rows, input.shape.back()));
  const std::string node = blueprint.add_reading(Operation::name_from(weights), "Dense", {source},
                                                 {{"units", units}, {"use_bias", "false"}});
  blueprint.give(node, "weights", weights.shape, *weights.constant);
  Shape shape = input.shape;
  shape.back() = units;
  return input.from({node, rows_of(rows, units)}, shape);
}

// Of two stacks of matrices, such as the heads of attention. Each sample has its own, unless a stack is stored.
Value stacked_product(Blueprint& blueprint, Value left, Value right) {
  const int rank = std::max(left.rank(), right.rank());
  for (Value* factor : {&left, &right}) *factor = with_axes(*factor, axes_from(0, rank - factor->rank()));
  if (left.constant && right.constant) refuse("Ganglion cannot work it out from constants alone");
  if (left.shape.back() != right.shape[rank - 2] || left.size() == 0 || right.size() == 0)
    refuse("{} cannot be multiplied by {}", shape_text(left.shape), shape_text(right.shape));
  left.require_within_sample(rank - 1);
  right.require_within_sample(rank - 2);
  const Value wire = left.constant ? right : left;
  Value& other = left.constant ? left : right;
  const int axis = wire.batch_axis;
  if (other.constant) {
    if (axis < rank - 2) other = for_one_sample(blueprint, other, wire);
  } else if (other.batch_axis != axis || other.batch_lead != wire.batch_lead ||
             (axis != no_batch_axis && other.shape[axis] != wire.shape[axis])) {
    refuse("it works across the rows of the batch");
  }

  const auto stack_of = [](const Value& factor) { return Shape(factor.shape.begin(), factor.shape.end() - 2); };
  const Shape stack = broadcast_shape({{.shape = stack_of(left)}, {.shape = stack_of(right)}});
  const auto sample_of = [&](const Shape& shape) {
    Shape sample;
    for (int each = 0; each < rank; ++each) {
      if (each >= rank - 2 || stack[each] > 1) sample.push_back(shape[each]);
    }
    return sample;
  };
  const auto source_of = [&](const Value& factor) {
    return factor.constant ? stored(blueprint, factor, sample_of(factor.shape))
                           : blueprint.reshaped(factor.source, sample_of(factor.shape));
  };
  Shape shape = stack;
  shape.insert(shape.end(), {left.shape[rank - 2], right.shape.back()});
  return wire.from({blueprint.add_reading("", "MatMul", {source_of(left), source_of(right)}), sample_of(shape)}, shape);
}

Value product(Blueprint& blueprint, const Value& left, const Value& right) {
  if (left.kind != onnx::Kind::real) refuse("it computes with whole numbers, and Ganglion with floats");
  if (left.rank() == 0 || right.rank() == 0) refuse("a factor has no axes");
  if (right.rank() == 1) return without_axes(product(blueprint, left, with_axes(right, {1})), {-1});
  if (left.rank() == 1) return without_axes(product(blueprint, with_axes(left, {0}), right), {-2});
  if (!left.constant && right.constant && right.rank() == 2)
    return dense(blueprint, left, swapped(blueprint, right, -1, -2));
  if (!right.constant && left.constant && left.rank() == 2)
    return swapped(blueprint, dense(blueprint, swapped(blueprint, right, -1, -2), left), -1, -2);
  return stacked_product(blueprint, left, right);
}

Value scaled(Blueprint& blueprint, Value value, double factor) {
  if (factor == 1) return value;
  if (!value.constant) return combined(blueprint, "scaled", "{0} * {1}", {value, Value::of({}, {factor})});
  std::vector<double> values = *value.constant;
  for (double& each : values) each *= factor;
  value.constant = std::make_shared<const std::vector<double>>(std::move(values));
  return value;
}

Value gemm(Op op) {
  const auto factor = [&](int port, const char* flag) {
    return op.integer(flag, 0) != 0 ? swapped(op.blueprint, op.input(port), 0, 1) : op.input(port);
  };
  Value sum =
      product(op.blueprint, factor(0, "transA"), scaled(op.blueprint, factor(1, "transB"), op.number("alpha", 1)));
  return op.has_input(2) ? added(op.blueprint, sum, scaled(op.blueprint, op.input(2), op.number("beta", 1))) : sum;
}

// The input as rows that run from `axis` to its last.
Source rows_from(Op op, const Value& input, int axis) {
  for (int each = axis; each < input.rank(); ++each) input.require_within_sample(each);
  return op.blueprint.reshaped(input.source,
                               rows_of(input.size_between(0, axis), input.size_between(axis, input.rank())));
}

// Before opset 13 it spans every axis from the one given.
Value softmax(Op op, const std::string& activation) {
  constexpr int first_by_axis = 13;
  const bool spans_the_rest = op.opset < first_by_axis;
  const int axis = op.wire(0).axis_at(op.integer("axis", spans_the_rest ? 1 : -1));
  // The other axes keep their order, so that a loss finds the pixels in that of their labels.
  Shape there = axes_from(0, op.wire(0).rank());
  Shape back = there;
  if (!spans_the_rest) {
    std::rotate(there.begin() + axis, there.begin() + axis + 1, there.end());
    std::rotate(back.begin() + axis, back.end() - 1, back.end());
  }
  const Value input = transposed(op.blueprint, op.wire(0), there);
  const Source rows = rows_from(op, input, spans_the_rest ? axis : input.rank() - 1);
  const Value output = input.from(op.blueprint.activated(rows, activation, false), input.shape);
  return transposed(op.blueprint, output, back);
}

Setting epsilon_of(Op op) { return {"epsilon", number_text(std::max(op.number("epsilon", 1e-5), 1e-30))}; }

// As vectors or images, for a node that has weights for each channel.
Source by_channels(Op op, const Value& input) {
  input.require_within_sample(input.axis_at(1));
  if (input.shape[0] != 1 || input.batch_axis > 0) refuse("its first axis is not the batch");
  const std::int64_t channels = input.shape[1];
  const std::int64_t width = input.shape.back();
  return op.blueprint.reshaped(
      input.source, input.rank() == 2 ? Shape{channels} : Shape{channels, input.size() / channels / width, width});
}

Value batch_norm(Op op) {
  const Value& input = op.wire(0);
  op.require("training_mode", 0);
  op.require("spatial", 1);
  if (std::ranges::count(op.node.outputs, "") + 1 < std::ssize(op.node.outputs))
    refuse("it also gives the batch's statistics, so it is in training mode");
  const auto& [images, sample] = by_channels(op, input);
  const std::int64_t channels = sample[0];
  const std::string node = op.blueprint.add(Operation::name_from(op.input(1)), "BatchNorm", {images}, {epsilon_of(op)});
  for (int port = 1; const char* block : {"scale", "bias", "mean", "variance"})
    op.blueprint.give(node, block, {channels}, *op.weights(port++, {channels}).constant);
  return input.from({node, sample}, input.shape);
}

// A node that starts with a scale of 1 and a bias of 0.
Value normalized_from(Op op, int axis, const std::string& hint) {
  const Value& input = op.wire(0);
  const Source rows = rows_from(op, input, axis);
  const std::string node = op.blueprint.add(hint, "LayerNorm", {rows.name}, {epsilon_of(op)});
  op.blueprint.give(node, "scale", {rows.sample.back()}, std::vector<float>(rows.sample.back(), 1));
  op.blueprint.give(node, "bias", {rows.sample.back()}, std::vector<float>(rows.sample.back(), 0));
  return input.from({node, rows.sample}, input.shape);
}

Value layer_norm(Op op) {
  const int axis = op.wire(0).axis_at(op.integer("axis", -1));
  Value output = normalized_from(op, axis, Operation::name_from(op.input(1)));
  const Shape row(output.shape.begin() + axis, output.shape.end());
  for (const auto& [port, block] : {std::pair{1, "scale"}, std::pair{2, "bias"}}) {
    if (op.has_input(port))
      op.blueprint.give(output.source.name, block, {element_count(row)}, *expanded(op.constant(port), row).constant);
  }
  return output;
}

Value rms_norm(Op op) {
  const Value& input = op.wire(0);
  const int axis = input.axis_at(op.integer("axis", -1));
  const Source rows = rows_from(op, input, axis);
  const std::string node =
      op.blueprint.add(Operation::name_from(op.input(1)), "RMSNorm", {rows.name}, {epsilon_of(op)});
  op.blueprint.give(node, "scale", {rows.sample.back()},
                    *expanded(op.constant(1), {input.shape.begin() + axis, input.shape.end()}).constant);
  return input.from({node, rows.sample}, input.shape);
}

Value group_norm(Op op) {
  constexpr int first_by_channel = 21;
  const Value& input = op.wire(0);
  const auto& [images, sample] = by_channels(op, input);
  const std::int64_t groups = op.integer("num_groups", 0);
  if (groups < 1 || sample[0] % groups != 0) refuse("{} channels do not make {} groups", sample[0], groups);
  const std::string node =
      op.blueprint.add(Operation::name_from(op.input(1)), "GroupNorm", {images}, {{"groups", groups}, epsilon_of(op)});
  const std::int64_t count = op.opset < first_by_channel ? groups : sample[0];
  for (int port = 1; const char* block : {"scale", "bias"}) {
    op.blueprint.give(node, block, {sample[0]},
                      *expanded(with_axes(op.weights(port++, {count}), {1}), {count, sample[0] / count}).constant);
  }
  return input.from({node, sample}, input.shape);
}

// Whether the shapes bear out what idioms.cpp took for a GroupNormalization. Its inputs are the images, the scale, the
// bias, the images in their groups, and those after their normalisation in the images' shape.
Value likely_group_norm(Op op) {
  const Value& input = op.input(0);
  const Value& grouped = op.input(3);
  const auto is_for_channels = [&](int port) {
    Shape shape(input.rank() - 1, 1);
    shape[0] = input.shape[1];
    return op.input(port).constant && op.input(port).shape == shape;
  };
  if (input.constant || input.rank() < 2 || grouped.rank() < 3 || input.shape[0] != 1 || input.batch_axis > 0 ||
      grouped.shape[0] != 1 || grouped.shape[1] == input.size() || op.input(4).shape != input.shape ||
      input.shape[1] % grouped.shape[1] != 0 || !is_for_channels(1) || !is_for_channels(2))
    return op.run("Add", {op.run("Mul", {op.input(4), op.input(1)}), op.input(2)});
  const auto flat = [&](int port) { return without_axes(op.input(port), axes_from(1, input.rank() - 1)); };
  return op.run("GroupNormalization", {input, flat(1), flat(2)},
                {{"num_groups", grouped.shape[1]}, {"epsilon", op.number("epsilon", 1e-5)}});
}

Value instance_norm(Op op) {
  const Value plain = normalized_from(op, op.wire(0).axis_at(2), "");
  op.blueprint.freeze(plain.source.name);
  const auto for_channels = [&](int port) {
    return with_axes(op.weights(port, {plain.shape[1]}), axes_from(1, plain.rank() - 1));
  };
  return combined(op.blueprint, "affine", "{0} * {1} + {2}", {plain, for_channels(1), for_channels(2)});
}

Value reduce(Op op, const std::string& kind) {
  const Value& input = op.wire(0);
  Shape axes = op.listed(1, "axes").value_or(Shape{});
  if (axes.empty() && op.integer("noop_with_empty_axes", 0) == 0) axes = axes_from(0, input.rank());
  const Value result = reduced(op.blueprint, kind, input, axes);
  return op.integer("keepdims", 1) != 0 ? result : without_axes(result, axes);
}

Value arg_max(Op op) {
  op.require("select_last_index", 0);
  const Shape axes{op.integer("axis", 0)};
  Value index = reduced(op.blueprint, "argmax", op.wire(0), axes);
  index.kind = onnx::Kind::whole;
  index.type = ElementType::i64;
  return op.integer("keepdims", 1) != 0 ? index : without_axes(index, axes);
}

Value dropout(Op op) {
  const Value& input = op.wire(0);
  if (op.has_input(2) && op.weights(2, {}).constant->front() != 0)
    refuse("it is in training mode, so its result is random");
  const double rate = op.has_input(1) ? op.weights(1, {}).constant->front() : op.number("ratio", 0.5);
  return input.from(
      {op.blueprint.add("", "Dropout", {input.source.name}, {{"rate", number_text(rate)}}), input.source.sample},
      input.shape);
}

}  // namespace

Translators layer_operators() {
  Translators all{{"MatMul", single([](Op op) { return product(op.blueprint, op.input(0), op.input(1)); })},
                  {"Gemm", single(gemm)},
                  {"Softmax", single([](Op op) { return softmax(op, "softmax"); })},
                  {"LogSoftmax", single([](Op op) { return softmax(op, "log_softmax"); })},
                  {"BatchNormalization", single(batch_norm)},
                  {"LayerNormalization", single(layer_norm)},
                  {"InstanceNormalization", single(instance_norm)},
                  {"RMSNormalization", single(rms_norm)},
                  {"GroupNormalization", single(group_norm)},
                  {likely_group_norm_type, single(likely_group_norm)},
                  {"ArgMax", single(arg_max)},
                  {"Dropout", single(dropout)}};
  const std::map<std::string, std::string> kinds{
      {"Sum", "sum"}, {"Mean", "mean"}, {"Max", "max"}, {"Min", "min"}, {"L2", "norm"}};
  for (const auto& entry : kinds)
    all["Reduce" + entry.first] = single([kind = entry.second](Op op) { return reduce(op, kind); });
  return all;
}

}  // namespace ganglion::exchange
