// What an ONNX tensor becomes: a constant, which is worked out at once, or a wire.
#pragma once

#include "exchange/blueprint.hpp"
#include "formats/models/onnx.hpp"

namespace ganglion::exchange {

constexpr int no_batch_axis = -1;

// Our blocks have the batch first, and ONNX may have it anywhere. So a wire is described by one sample's part of the
// tensor. Its block holds those values in their order, in whatever shape it has, until a node needs another.
struct Value {
  Shape shape;                          // of a wire, with the batch's axis divided by the batch
  onnx::Kind kind = onnx::Kind::real;   // with `other`, numbers stand in for texts or for a map
  ElementType type = ElementType::f32;  // in the model; a wire holds floats all the same
  std::shared_ptr<const std::vector<double>> constant;
  std::string initializer;  // its name, if it is a trained constant

  Source source;
  int batch_axis = no_batch_axis;
  std::int64_t batch_lead = 1;  // the length of what was merged into that axis in front of the batch, such as time
  bool has_one_reader = false;  // which may then become a part of the node

  // A constant of float32, or of int64.
  static Value of(Shape shape, std::vector<double> values);
  static Value of_integers(const Shape& values);

  // A constant of this one's type.
  Value with(Shape new_shape, std::vector<double> values) const;

  int rank() const { return static_cast<int>(shape.size()); }
  std::int64_t size() const { return element_count(shape); }
  std::int64_t size_between(int first, int end) const {
    return element_count({shape.begin() + first, shape.begin() + end});
  }

  // Counts a negative one from the end. Throws an InputError if there is none.
  int axis_at(std::int64_t axis, int more_axes = 0) const;

  // Throws an InputError if work along this axis would mix the rows of a batch.
  void require_within_sample(int axis) const;

  // For the output of a new node.
  Value from(Source output, Shape new_shape) const;
};

// A sample as rows, for nodes that work along the last axis.
inline Shape rows_of(std::int64_t rows, std::int64_t width) { return rows == 1 ? Shape{width} : Shape{rows, width}; }

// The same values in a shape that only adds or drops axes of one.
Value with_axes(Value value, const Shape& axes);
Value without_axes(Value value, const Shape& axes);

Shape broadcast_shape(const std::vector<Value>& values);
Value expanded(const Value& constant, const Shape& shape);

// Each takes constants and wires.
Value transposed(Blueprint& blueprint, const Value& value, const Shape& order);
Value taken(Blueprint& blueprint, const Value& value, int axis, const Shape& indices);
Value joined(Blueprint& blueprint, const std::vector<Value>& parts, int axis);

// A constant of the wire's rank may have been made for the whole batch, as by ConstantOfShape.
Value for_one_sample(Blueprint& blueprint, const Value& constant, const Value& wire);

// A Parameter, which learns only if the constant was trained.
Source stored(Blueprint& blueprint, const Value& constant, const Shape& sample);

// A formula of {0}, {1} and {2}, of which at least one is a wire.
Value combined(Blueprint& blueprint, const std::string& hint, const std::string& formula, std::vector<Value> values);

// `kind` is a Reduce's. The axes stay, with a size of one.
Value reduced(Blueprint& blueprint, const std::string& kind, const Value& wire, const Shape& axes);

}  // namespace ganglion::exchange
