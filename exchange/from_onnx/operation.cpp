#include "exchange/from_onnx/operation.hpp"

#include <algorithm>
#include <cmath>

namespace ganglion::exchange {

const Value& Operation::input(std::size_t port) const {
  if (!has_input(port)) refuse("it lacks input {}", port + 1);
  return *inputs[port];
}

std::vector<Value> Operation::all_inputs() const {
  std::vector<Value> all{input(0)};
  for (std::size_t port = 1; port < inputs.size(); ++port) all.push_back(input(port));
  return all;
}

const Value& Operation::wire(std::size_t port) const {
  if (input(port).constant) refuse("Ganglion cannot work it out from a constant");
  if (input(port).kind != onnx::Kind::real) refuse("it computes with whole numbers, and Ganglion with floats");
  return input(port);
}

const Value& Operation::constant(std::size_t port) const {
  if (!input(port).constant)
    refuse("its input '{}' is given at run time, and Ganglion needs it stored in the model", node.inputs[port]);
  return input(port);
}

const Value& Operation::weights(std::size_t port, const Shape& shape) const {
  if (constant(port).shape != shape)
    refuse("'{}' has the shape {}, and should have {}", node.inputs[port], shape_text(input(port).shape),
           shape_text(shape));
  return input(port);
}

Shape Operation::constant_integers(std::size_t port) const {
  // Such as a slice's "to the end".
  constexpr double endless = 1e15;
  Shape integers;
  for (const double value : *constant(port).constant)
    integers.push_back(std::isnan(value) ? 0 : static_cast<std::int64_t>(std::clamp(value, -endless, endless)));
  return integers;
}

std::optional<Shape> Operation::listed(std::size_t port, const std::string& attribute) const {
  if (has_input(port)) return constant_integers(port);
  return has(attribute) ? std::optional(get<Shape>(attribute, {})) : std::nullopt;
}

void Operation::require(const std::string& attribute, std::int64_t only) const {
  if (integer(attribute, only) != only)
    refuse("Ganglion has no counterpart of {} = {}", attribute, integer(attribute, only));
}

Value Operation::run(const std::string& type, const std::vector<Value>& values,
                     const onnx::Attributes& attributes) const {
  constexpr std::int64_t recent_opset = 21;
  const onnx::Node inner{type, std::vector<std::string>(values.size(), node.name), {node.name}, attributes, node.name};
  return translators().at(type)({blueprint, inner, recent_opset, batch, {values.begin(), values.end()}}).at(0);
}

Shape Operation::whole_shape(const Value& value) const {
  Shape shape = value.shape;
  if (value.batch_axis != no_batch_axis) shape[value.batch_axis] *= batch;
  return shape;
}

std::string Operation::name_from(const Value& weights) {
  const std::size_t end = weights.initializer.rfind(".weight");
  return end == std::string::npos ? "" : weights.initializer.substr(0, end);
}

}  // namespace ganglion::exchange
