// LSTM, GRU and RNN, as a layer for each direction.
#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "exchange/from_onnx/cell_equations.hpp"
#include "exchange/from_onnx/operation.hpp"
#include "exchange/from_onnx/state.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;
using Numbers = std::vector<double>;
enum Ports { x, input_weights, recurrent_weights, biases, lengths, first_hidden, first_state, peepholes };

// One direction's weights. Gates are counted in ONNX's order.
class Direction {
 public:
  Direction(Op op, std::int64_t index, std::int64_t count, std::int64_t gates, Source input)
      : op_(op),
        index_(index),
        count_(count),
        gates_(gates),
        input_(std::move(input)),
        cells_(op.constant(recurrent_weights).shape.at(op.constant(recurrent_weights).axis_at(2))) {
    if (cells_ < 1) refuse("it has no cells");
  }

  std::int64_t cells() const { return cells_; }

  std::vector<std::string> activations(const std::vector<std::string>& usual) const {
    if (!op_.has("activations")) return usual;
    std::vector<std::string> all = op_.get("activations", usual);
    if (all.size() < usual.size() * count_) refuse("it lists too few activations");
    std::ranges::transform(all, all.begin(), folded);
    return {all.begin() + index_ * std::ssize(usual), all.begin() + (index_ + 1) * std::ssize(usual)};
  }

  Source add(const char* type, std::vector<Setting> settings) {
    settings.emplace(settings.begin(), "cells", cells_);
    node_ = op_.blueprint.add(folded(op_.node.type), type, {input_.name}, settings);
    keep_state_in(node_, op_);
    return {node_, {input_.sample[0], cells_}};
  }

  // The layers start from zero, so a cell with a given start is written out. It keeps ONNX's order of the gates.
  Source add_equations(const Source& first_hidden_state, const Source& first_cell_state) {
    const std::vector<std::string> usual{"sigmoid", "tanh", "tanh"};
    const std::map<std::int64_t, std::vector<std::string>> curves{{4, usual}, {3, {"sigmoid", "tanh"}}, {1, {"tanh"}}};
    node_ = add_cell_equations(op_, {.input = input_,
                                     .first_hidden = first_hidden_state,
                                     .first_state = first_cell_state,
                                     .cells = cells_,
                                     .gates = gates_,
                                     .curves = activations(curves.at(gates_)),
                                     .has_peepholes = gates_ == 4 && op_.has_input(peepholes)});
    Shape order(gates_);
    std::iota(order.begin(), order.end(), 0);
    give_matrices("", order);
    give_bias("input_bias", order, {0});
    give_bias("recurrent_bias", order, {1});
    if (gates_ == 4 && op_.has_input(peepholes)) give_peepholes({0, 1, 2});
    return {node_, {input_.sample[0], cells_}};
  }

  void give_matrices(const std::string& prefix, const Shape& order) const {
    for (const auto& [port, name, width] : {std::tuple{input_weights, "input_weights", input_.sample[1]},
                                            std::tuple{recurrent_weights, "recurrent_weights", cells_}}) {
      const Numbers rows = in_order(op_.weights(port, {count_, gates_ * cells_, width}), order, cells_ * width);
      op_.blueprint.give(node_, prefix + name, {std::ssize(order) * cells_, width}, rows);
    }
  }

  // `halves` says whether it is the input's bias, the recurrent one, or their sum.
  void give_bias(const std::string& block, const Shape& order, const Shape& halves) const {
    Numbers sum(order.size() * cells_);
    for (const std::int64_t half : op_.has_input(biases) ? halves : Shape{}) {
      Shape shifted = order;
      for (std::int64_t& gate : shifted) gate += half * gates_;
      std::ranges::transform(sum, in_order(op_.weights(biases, {count_, 2 * gates_ * cells_}), shifted, cells_),
                             sum.begin(), std::plus{});
    }
    op_.blueprint.give(node_, block, {std::ssize(sum)}, sum);
  }

  void give_peepholes(const Shape& order) const {
    op_.blueprint.give(node_, "peephole_weights", {3, cells_},
                       in_order(op_.weights(peepholes, {count_, 3 * cells_}), order, cells_));
  }

 private:
  Numbers in_order(const Value& all, const Shape& order, std::int64_t gate_size) const {
    Numbers values;
    for (const std::int64_t gate : order)
      std::copy_n(all.constant->begin() + index_ * (all.size() / count_) + gate * gate_size, gate_size,
                  std::back_inserter(values));
    return values;
  }

  Op op_;
  std::int64_t index_;
  std::int64_t count_;
  std::int64_t gates_;
  Source input_;
  std::int64_t cells_;
  std::string node_;
};

[[noreturn]] void refuse_activations(const std::vector<std::string>& names) {
  refuse("Ganglion has no such layer with the activations {}", list_text(names));
}

Source lstm(Op op, Direction& direction) {
  enum { i, o, f, c };
  op.require("input_forget", 0);
  const std::vector<std::string> usual{"sigmoid", "tanh", "tanh"};
  if (direction.activations(usual) != usual) refuse_activations(direction.activations(usual));
  Source output = direction.add(
      "LSTM", op.has_input(peepholes) ? std::vector<Setting>{{"peepholes", "true"}} : std::vector<Setting>{});
  direction.give_matrices("", {i, f, c, o});
  direction.give_bias("bias", {i, f, c, o}, {0, 1});
  if (op.has_input(peepholes)) direction.give_peepholes({i, f, o});
  return output;
}

void give_as_pytorch(const Direction& direction, const Shape& order) {
  direction.give_matrices("", order);
  direction.give_bias("input_bias", order, {0});
  direction.give_bias("recurrent_bias", order, {1});
}

Source gru(Op op, Direction& direction) {
  enum { z, r, h };
  const std::vector<std::string> curves = direction.activations({"sigmoid", "tanh"});
  const bool is_classic = op.integer("linear_before_reset", 0) == 0;
  if (curves[0] != "sigmoid" || (curves[1] != "tanh" && (curves[1] != "sigmoid" || !is_classic)))
    refuse_activations(curves);
  Source output = is_classic ? direction.add("ClassicGRU", {{"activation", curves[1]}}) : direction.add("GRU", {});
  if (!is_classic) {
    give_as_pytorch(direction, {r, z, h});
    return output;
  }
  direction.give_matrices("", {r, z});
  direction.give_bias("bias", {r, z}, {0, 1});
  direction.give_matrices("candidate_", {h});
  direction.give_bias("candidate_bias", {h}, {0, 1});
  return output;
}

Source rnn(Op /*op*/, Direction& direction) {
  const std::vector<std::string> curves = direction.activations({"tanh"});
  if (!std::set<std::string>{"tanh", "sigmoid", "relu", "softplus"}.contains(curves[0])) refuse_activations(curves);
  Source output = direction.add("RNN", {{"activation", curves[0]}});
  give_as_pytorch(direction, {0});
  return output;
}

bool holds_only(Op op, int port, double only) {
  return !op.has_input(port) ||
         (op.input(port).constant && std::ranges::count(*op.input(port).constant, only) == op.input(port).size());
}

// One direction's part of a first state, with a row for each sample or one for all.
Source first_state_of(Op op, int port, int rows_axis, std::int64_t index, std::int64_t count, std::int64_t cells) {
  if (!op.has_input(port)) return {};
  const Value& input = op.input(x);
  Value state = op.input(port);
  Shape shape{count, cells};
  shape.insert(shape.begin() + rows_axis, op.whole_shape(input)[rows_axis]);
  if (op.whole_shape(state) != shape || (!state.constant && state.batch_axis != input.batch_axis))
    refuse("its first state '{}' needs the shape {}, with the batch on axis {}", op.node.inputs[port],
           shape_text(shape), rows_axis);
  if (state.constant) state = for_one_sample(op.blueprint, state, input);
  state = taken(op.blueprint, state, 1 - rows_axis, {index});
  return state.constant ? stored(op.blueprint, state, {cells}) : op.blueprint.reshaped(state.source, {cells});
}

std::vector<Value> recurrence(Op op, std::int64_t gates, Source (*add_layer)(Op, Direction&)) {
  const Value& input = op.wire(x);
  const int rows_axis = op.integer("layout", 0) == 0 ? 1 : 0;
  if (input.rank() != 3 || input.shape[rows_axis] != 1 ||
      (input.batch_axis != rows_axis && input.batch_axis != no_batch_axis))
    refuse("its input's axis {} is not the batch", rows_axis);
  const std::int64_t steps = input.shape[1 - rows_axis];
  if (op.has("clip")) refuse("Ganglion has no counterpart of its 'clip'");
  if (!holds_only(op, lengths, static_cast<double>(steps)))
    refuse("its sequences may differ in length, and Ganglion's do not");
  const bool starts_at_zero = holds_only(op, first_hidden, 0) && holds_only(op, first_state, 0);
  const std::string way = op.text("direction", "forward");
  if (way != "forward" && way != "reverse" && way != "bidirectional")
    refuse("there is no direction {}", quoted_start(way));
  const std::int64_t count = way == "bidirectional" ? 2 : 1;

  Blueprint& blueprint = op.blueprint;
  const Source sequence = blueprint.reshaped(input.source, {steps, input.shape[2]});
  std::vector<Value> outputs;
  std::vector<Value> last_outputs;
  std::vector<Value> last_states;
  for (std::int64_t index = 0; index < count; ++index) {
    const auto in_its_order = [&](const Source& source) {
      return way == "reverse" || index == 1 ? Source{blueprint.add("", "Reverse", {source.name}), source.sample}
                                            : source;
    };
    Direction direction(op, index, count, gates, in_its_order(sequence));
    const auto first = [&](int port) { return first_state_of(op, port, rows_axis, index, count, direction.cells()); };
    const Source layer =
        starts_at_zero ? add_layer(op, direction) : direction.add_equations(first(first_hidden), first(first_state));
    const Shape row{layer.sample[1]};
    outputs.push_back({.shape = layer.sample, .source = in_its_order(layer)});
    last_outputs.push_back({.shape = row, .source = {blueprint.add("last", "LastStep", {layer.name}), row}});
    const std::string state =
        starts_at_zero ? layer.name + ".state" : blueprint.add("last_state", "LastStep", {layer.name + ".c"});
    last_states.push_back({.shape = row, .source = {state, row}});
  }

  const std::int64_t cells = outputs[0].shape[1];
  const auto result = [&](const std::vector<Value>& parts, Shape shape, int axis) {
    shape.insert(shape.begin() + axis, 1);
    return Value{.shape = shape,
                 .type = input.type,
                 .source = joined(blueprint, parts, parts[0].rank() - 1).source,
                 .batch_axis = input.batch_axis == no_batch_axis ? no_batch_axis : axis};
  };
  return {result(outputs, {steps, count, cells}, 2 * rows_axis), result(last_outputs, {count, cells}, rows_axis),
          result(last_states, {count, cells}, rows_axis)};
}

}  // namespace

Translators recurrent_operators() {
  return {{"LSTM", [](Op op) { return recurrence(op, 4, lstm); }},
          {"GRU", [](Op op) { return recurrence(op, 3, gru); }},
          {"RNN", [](Op op) { return recurrence(op, 1, rnn); }}};
}

}  // namespace ganglion::exchange
