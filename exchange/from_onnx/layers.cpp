// Products, normalisation, and what sums over an axis.
#include <algorithm>
#include <numeric>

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
  const std::string node =
      blueprint.add(Operation::name_from(weights), "Dense", {source.name}, {{"units", units}, {"use_bias", "false"}});
  blueprint.give(node, "weights", weights.shape, *weights.constant);
  Shape shape = input.shape;
  shape.back() = units;
  return input.from({node, rows_of(rows, units)}, shape);
}

// Of two stacks of matrices, such as the heads of attention. A formula broadcasts over one pair at a time.
Value stacked_product(Blueprint& blueprint, const Value& left, const Value& right_transposed) {
  std::vector<Value> factors{with_axes(left, {-2}), with_axes(right_transposed, {-3})};
  const Shape shape = broadcast_shape(factors);
  const int rank = static_cast<int>(shape.size());
  for (Value& factor : factors) factor = with_axes(factor, axes_from(0, rank - factor.rank()));
  const int axis =
      static_cast<int>(std::ranges::find_if(shape, [](std::int64_t size) { return size > 1; }) - shape.begin());
  if (axis >= rank - 3)
    return without_axes(reduced(blueprint, "sum", combined(blueprint, "terms", "{0} * {1}", factors), {-1}), {-1});

  // Heads may lie along the batch's axis, and are then within a sample all the same.
  const bool are_in_the_batch = factors[0].batch_axis == axis && factors[1].batch_axis == axis &&
                                factors[0].shape[axis] == factors[1].shape[axis] && factors[0].batch_lead == 1 &&
                                factors[1].batch_lead == 1;
  std::vector<Value> parts;
  for (std::int64_t index = 0; index < shape[axis]; ++index) {
    std::vector<Value> pair = factors;
    for (Value& factor : pair) {
      if (are_in_the_batch) factor.batch_axis = no_batch_axis;
      if (factor.shape[axis] > 1) factor = taken(blueprint, factor, axis, {index});
    }
    parts.push_back(stacked_product(blueprint, without_axes(pair[0], {-2}), without_axes(pair[1], {-3})));
  }
  Value whole = joined(blueprint, parts, axis);
  if (are_in_the_batch) whole.batch_axis = axis;
  return whole;
}

Value product(Blueprint& blueprint, const Value& left, const Value& right) {
  if (left.kind != onnx::Kind::real) refuse("it computes with whole numbers, and Ganglion with floats");
  if (right.rank() == 1) return without_axes(product(blueprint, left, with_axes(right, {1})), {-1});
  if (left.rank() == 1) return without_axes(product(blueprint, with_axes(left, {0}), right), {-2});
  const Value right_transposed = swapped(blueprint, right, -1, -2);
  if (!left.constant && right.constant && right.rank() == 2) return dense(blueprint, left, right_transposed);
  if (!right.constant && left.constant && left.rank() == 2)
    return swapped(blueprint, dense(blueprint, right_transposed, left), -1, -2);
  if (left.shape.at(left.axis_at(-1)) != right_transposed.shape.back())
    refuse("{} cannot be multiplied by {}", shape_text(left.shape), shape_text(right.shape));
  return stacked_product(blueprint, left, right_transposed);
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

Value batch_norm(Op op) {
  const Value& input = op.wire(0);
  op.require("training_mode", 0);
  op.require("spatial", 1);
  if (std::ranges::count(op.node.outputs, "") + 1 < std::ssize(op.node.outputs))
    refuse("it also gives the batch's statistics, so it is in training mode");
  input.require_within_sample(input.axis_at(1));
  if (input.shape[0] != 1 || input.batch_axis > 0) refuse("its first axis is not the batch");
  const std::int64_t channels = input.shape[1];
  const std::int64_t pixels = input.size() / channels;
  const Shape sample =
      input.rank() == 2 ? Shape{channels} : Shape{channels, pixels / input.shape.back(), input.shape.back()};
  const std::string node = op.blueprint.add(Operation::name_from(op.input(1)), "BatchNorm",
                                            {op.blueprint.reshaped(input.source, sample).name}, {epsilon_of(op)});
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
                  {"ArgMax", single(arg_max)},
                  {"Dropout", single(dropout)}};
  const std::map<std::string, std::string> kinds{
      {"Sum", "sum"}, {"Mean", "mean"}, {"Max", "max"}, {"Min", "min"}, {"L2", "norm"}};
  for (const auto& entry : kinds)
    all["Reduce" + entry.first] = single([kind = entry.second](Op op) { return reduce(op, kind); });
  return all;
}

}  // namespace ganglion::exchange
