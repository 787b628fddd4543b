// Pad, along any axes of a sample and in every mode.
#include <algorithm>

#include "base/text.hpp"
#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;

constexpr std::int64_t widest_padding = 30'000;

// Before each axis of the input, and then after each.
Shape pads_of(Op op) {
  const Value& input = op.input(0);
  Shape given = op.listed(1, "pads").value_or(Shape{});
  const Shape axes = op.has_input(3) ? op.constant_integers(3) : Shape{};
  if (given.size() != 2 * (op.has_input(3) ? axes.size() : input.shape.size()))
    refuse("it needs two sizes for each axis");
  if (std::ranges::any_of(given, [](std::int64_t size) { return std::abs(size) > widest_padding; }))
    refuse("Ganglion pads by at most {} values", widest_padding);
  if (!op.has_input(3)) return given;
  Shape pads(2 * input.shape.size());
  for (std::size_t index = 0; index < axes.size(); ++index) {
    pads[input.axis_at(axes[index])] = given[index];
    pads[input.rank() + input.axis_at(axes[index])] = given[axes.size() + index];
  }
  return pads;
}

// Which of the axis's own values each place of the padded axis shows.
Shape padded_places(const std::string& mode, std::int64_t length, std::int64_t before, std::int64_t after) {
  if (length == 0) refuse("its input is empty");
  if (before < 0 || after < 0) refuse("runtimes differ on negative sizes in the mode {}", quoted_start(mode));
  const std::int64_t period = mode == "wrap" ? length : std::max<std::int64_t>(1, 2 * length - 2);
  Shape places;
  for (std::int64_t place = -before; place < length + after; ++place) {
    const std::int64_t turned = (place % period + period) % period;
    places.push_back(mode == "edge"    ? std::clamp<std::int64_t>(place, 0, length - 1)
                     : turned < length ? turned
                                       : period - turned);
  }
  return places;
}

// A negative size takes values away.
Value filled_along(Op op, const Value& value, int axis, std::int64_t before, std::int64_t after, double filler) {
  Shape kept;
  for (std::int64_t place = std::max<std::int64_t>(0, -before);
       place < value.shape[axis] + std::min<std::int64_t>(0, after); ++place)
    kept.push_back(place);
  if (kept.empty()) refuse("it keeps nothing of its input");
  std::vector<Value> parts{taken(op.blueprint, value, axis, kept)};
  const auto margin = [&](std::int64_t size) {
    Shape shape = value.shape;
    shape[axis] = size;
    return expanded(value.with({}, {filler}), shape);
  };
  if (before > 0) parts.insert(parts.begin(), margin(before));
  if (after > 0) parts.push_back(margin(after));
  return joined(op.blueprint, parts, axis);
}

Value pad(Op op) {
  Value value = op.input(0);
  const int rank = value.rank();
  const Shape pads = pads_of(op);
  if (pads == Shape(pads.size())) return value;
  const std::string mode = op.text("mode", "constant");
  if (mode != "constant" && mode != "reflect" && mode != "edge" && mode != "wrap")
    refuse("there is no mode {}", quoted_start(mode));
  const double filler =
      op.has_input(2) && op.constant(2).size() > 0 ? op.constant(2).constant->front() : op.number("value", 0);
  const auto is_padded = [&](int axis) { return pads[axis] != 0 || pads[rank + axis] != 0; };
  const auto places = [&](int axis) { return padded_places(mode, value.shape[axis], pads[axis], pads[rank + axis]); };

  // One node does all sides of an image.
  if (!value.constant && value.kind == onnx::Kind::real && (rank == 3 || rank == 4) && value.shape[0] == 1 &&
      value.batch_axis <= 0 && !is_padded(0) && !is_padded(1) && std::ranges::min(pads) >= 0) {
    if (mode != "constant") return image_of_pixels(op, rank == 4 ? places(2) : Shape{0}, places(rank - 1));
    if (filler == 0) return image_in_zeros(op, pads);
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (!is_padded(axis)) continue;
    value.require_within_sample(axis);
    value = mode == "constant" ? filled_along(op, value, axis, pads[axis], pads[rank + axis], filler)
                               : taken(op.blueprint, value, axis, places(axis));
  }
  return value;
}

}  // namespace

Translators padding_operators() { return {{"Pad", single(pad)}}; }

}  // namespace ganglion::exchange
