// One ONNX node while it is translated. Whatever is missing or wrong throws an InputError.
#pragma once

#include <functional>
#include <optional>

#include "base/error.hpp"
#include "exchange/from_onnx/value.hpp"

namespace ganglion::exchange {

struct Operation {
  Blueprint& blueprint;
  const onnx::Node& node;
  std::int64_t opset;
  std::int64_t batch;  // that shapes are worked out with
  std::vector<std::optional<Value>> inputs;

  bool has_input(std::size_t port) const { return port < inputs.size() && inputs[port]; }
  const Value& input(std::size_t port) const;
  std::vector<Value> all_inputs() const;

  // Of real numbers, and computed from the data.
  const Value& wire(std::size_t port) const;
  const Value& constant(std::size_t port) const;
  const Value& weights(std::size_t port, const Shape& shape) const;
  Shape constant_integers(std::size_t port) const;

  // A list that newer opsets take as an input, and older ones as an attribute.
  std::optional<Shape> listed(std::size_t port, const std::string& attribute) const;

  bool has(const std::string& attribute) const { return node.attributes.contains(attribute); }

  template <class T>
  T get(const std::string& attribute, T fallback) const {
    if (!has(attribute)) return fallback;
    if (const T* value = std::get_if<T>(&node.attributes.at(attribute))) return *value;
    refuse("its attribute '{}' has the wrong type", attribute);
  }
  std::int64_t integer(const std::string& attribute, std::int64_t fallback) const { return get(attribute, fallback); }
  double number(const std::string& attribute, double fallback) const { return get(attribute, fallback); }
  std::string text(const std::string& attribute, const std::string& fallback) const { return get(attribute, fallback); }

  // Refuses any other value.
  void require(const std::string& attribute, std::int64_t only) const;

  // What another operator makes of these values, with the meaning that it has in recent opsets.
  Value run(const std::string& type, const std::vector<Value>& values, const onnx::Attributes& attributes = {}) const;

  // With all the rows of the batch.
  Shape whole_shape(const Value& value) const;

  // For a layer's name: "conv1" if its weights are "conv1.weight".
  static std::string name_from(const Value& weights);
};

using Translator = std::function<std::vector<Value>(const Operation&)>;
using Translators = std::map<std::string, Translator>;

// For an operator of one output.
inline Translator single(const std::function<Value(const Operation&)>& translate) {
  return [translate](const Operation& operation) { return std::vector{translate(operation)}; };
}

Translators arithmetic_operators();
Translators cast_operators();
Translators shape_operators();
Translators layer_operators();
Translators image_operators();
Translators recurrent_operators();
Translators gather_operators();
Translators padding_operators();
Translators attention_operators();
Translators ml_operators();

// All of those.
const Translators& translators();

// Set on the nodes of a model that PyTorch wrote.
constexpr const char* pytorch_mark = "ganglion.pytorch";

// For Pad, which lists the sizes before each axis and then those after.
Value image_in_zeros(const Operation& op, const Shape& pads);
Value image_of_pixels(const Operation& op, const Shape& rows, const Shape& columns);

// For Resize and Upsample: where each pixel of the output lies on one axis of the input, counted in pixels.
std::vector<double> source_pixels(const Operation& operation, std::int64_t length, std::int64_t places, float scale);

// Blocks hold no texts, so each class is known by its place in the list.
Value numbers_for_classes(Blueprint& blueprint, const std::vector<std::string>& names);

// It becomes the bias of a Dense if it can.
Value added(Blueprint& blueprint, const Value& first, const Value& second);

}  // namespace ganglion::exchange
