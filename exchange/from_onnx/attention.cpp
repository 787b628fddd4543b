// ONNX's Attention has no projections, so it is spelled out. attention_fusion.cpp finds it again with those around it.
#include <cmath>
#include <limits>

#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;

Value with_heads_and_time_swapped(Op op, const Value& value) { return transposed(op.blueprint, value, {0, 2, 1, 3}); }

// As [batch, heads, time, size].
Value in_heads(Op op, std::size_t port, const char* count) {
  const Value& value = op.input(port);
  if (value.rank() == 4) return value;
  const std::int64_t heads = op.integer(count, 0);
  if (value.rank() != 3 || heads < 1 || value.shape[2] % heads != 0)
    refuse("its '{}' does not fit an input of {}", count, shape_text(value.shape));
  return with_heads_and_time_swapped(op, op.run("Reshape", {value, Value::of_integers({0, 0, heads, -1})}));
}

// Several heads of queries may share one of keys and values.
Value for_each_head(Op op, const Value& value, std::int64_t heads) {
  const std::int64_t own = value.shape[1];
  if (own < 1 || heads % own != 0) refuse("{} heads of queries cannot share {} of keys", heads, own);
  Shape places;
  for (std::int64_t head = 0; head < heads; ++head) places.push_back(head / (heads / own));
  return taken(op.blueprint, value, 1, places);
}

Value attend(Op op) {
  if (op.has_input(4) || op.has_input(5) || op.has_input(6))
    refuse("Ganglion imports it without past keys and values; export the model without its cache");
  for (const char* side : {"left_window_size", "right_window_size"}) op.require(side, -1);
  const Value queries = in_heads(op, 0, "q_num_heads");
  const Value keys = for_each_head(op, in_heads(op, 1, "kv_num_heads"), queries.shape[1]);
  const Value values = for_each_head(op, in_heads(op, 2, "kv_num_heads"), queries.shape[1]);
  const auto number = [](double value) { return Value::of({}, {value}); };
  const Value hidden = number(-std::numeric_limits<double>::infinity());

  const double scale = op.number("scale", 1 / std::sqrt(static_cast<double>(queries.shape[3])));
  Value scores = op.run("MatMul", {queries, transposed(op.blueprint, keys, {0, 1, 3, 2})});
  scores = op.run("Mul", {scores, number(scale)});
  if (const double cap = op.number("softcap", 0); cap > 0)
    scores = combined(op.blueprint, "capped", "{1} * tanh({0} / {1})", {scores, number(cap)});
  if (op.integer("is_causal", 0) != 0) {
    const Value all = expanded(number(1), {scores.shape[2], scores.shape[3]});
    scores = op.run("Where", {op.run("Trilu", {all}, {{"upper", std::int64_t{0}}}), scores, hidden});
  }
  if (op.has_input(3)) {
    const Value& mask = op.input(3);
    if (mask.rank() == 0 || mask.rank() > 4 || mask.shape.back() != scores.shape[3])
      refuse("its mask of {} does not fit {} keys", shape_text(mask.shape), scores.shape[3]);
    scores = mask.kind == onnx::Kind::truth ? op.run("Where", {mask, scores, hidden}) : op.run("Add", {scores, mask});
  }
  Value shares = op.run("Softmax", {scores});
  // A query that sees no key mixes zeros.
  if (op.has_input(3)) shares = op.run("Where", {op.run("IsNaN", {shares}), number(0), shares});
  Value mixed = op.run("MatMul", {shares, values});
  if (op.input(0).rank() == 4) return mixed;
  return op.run("Reshape", {with_heads_and_time_swapped(op, mixed), Value::of_integers({0, 0, -1})});
}

}  // namespace

Translators attention_operators() { return {{"Attention", single(attend)}}; }

}  // namespace ganglion::exchange
