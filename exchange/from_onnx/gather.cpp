// Operators that pick values by their indices.
#include <algorithm>

#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

using Op = const Operation&;

Value embedding(Op op) {
  const Value& table = op.constant(0);
  const Value& indices = op.input(1);
  if (table.size() == 0 || table.axis_at(op.integer("axis", 0)) != 0)
    refuse("Ganglion looks up indices from the data only along a table's first axis");
  const std::int64_t symbols = table.shape[0];
  const std::int64_t units = table.size() / symbols;
  const Source given = op.blueprint.reshaped(indices.source, {indices.size()});
  const Source rows =
      op.blueprint.formula("index", fmt::format("where(x < 0, x + {}, x)", symbols), {given}, given.sample);
  const std::string node =
      op.blueprint.add(Operation::name_from(table), "Embedding", {rows.name}, {{"symbols", symbols}, {"units", units}});
  op.blueprint.give(node, "weights", {symbols, units}, *table.constant);
  Shape shape = indices.shape;
  shape.insert(shape.end(), table.shape.begin() + 1, table.shape.end());
  Value vectors = indices.from({node, rows_of(indices.size(), units)}, shape);
  vectors.kind = table.kind;
  vectors.type = table.type;
  return vectors;
}

std::int64_t index_within(std::int64_t index, std::int64_t length) {
  if (index < -length || index >= length) refuse("an index lies outside an axis of {}", length);
  return index < 0 ? index + length : index;
}

// The places of one row among its own values, if each row takes the same and the rows lie along `axis` of the indices.
std::optional<Shape> places_of_each_row(Op op, const Value& whole, const Shape& indices, const Value& pattern,
                                        int axis) {
  if (pattern.shape[axis] != op.batch) return std::nullopt;
  const std::int64_t run = whole.shape[whole.batch_axis] / whole.batch_lead;
  const std::int64_t inner = pattern.size_between(axis + 1, pattern.rank());
  Shape places;
  for (std::int64_t at = 0; at < std::ssize(indices); ++at) {
    const std::int64_t row = at / inner % op.batch;
    const std::int64_t first = indices[at - row * inner];
    if (first / run % op.batch != 0 || indices[at] != first + row * run) return std::nullopt;
    if (row == 0) places.push_back(first / run / op.batch * run + first % run);
  }
  return places;
}

// The axis gives way to those of `pattern`, which is the shape of the indices.
Value gathered(Op op, Value whole, int axis, Shape indices, Shape pattern) {
  int batch_axis = whole.batch_axis + (whole.batch_axis > axis ? static_cast<int>(pattern.size()) - 1 : 0);
  if (axis == whole.batch_axis) {
    // Hugging Face reads each row's mask out of that of the whole batch.
    std::optional<Shape> places;
    int along = 0;
    for (; along < std::ssize(pattern) && !places; ++along)
      places = places_of_each_row(op, whole, indices, {.shape = pattern}, along);
    if (!places) whole.require_within_sample(axis);
    indices = places.value_or(Shape{});
    pattern[along - 1] = 1;
    batch_axis = axis + along - 1;
    whole.batch_axis = no_batch_axis;
    whole.batch_lead = 1;
  }
  Value part = taken(op.blueprint, whole, axis, indices);
  part.shape.insert(part.shape.erase(part.shape.begin() + axis), pattern.begin(), pattern.end());
  part.batch_axis = batch_axis;
  return part;
}

Value gather(Op op) {
  if (!op.input(1).constant) return embedding(op);
  const Value& whole = op.input(0);
  const int axis = whole.axis_at(op.integer("axis", 0));
  const std::int64_t length = op.whole_shape(whole)[axis];
  Shape indices = op.constant_integers(1);
  for (std::int64_t& index : indices) index = index_within(index, length);
  return gathered(op, whole, axis, indices, op.input(1).shape);
}

// The axes that it indexes together become one. PyTorch writes adaptive pooling with it.
Value gather_nd(Op op) {
  op.require("batch_dims", 0);
  const Value whole{.shape = op.whole_shape(op.input(0))};
  const Shape coordinates = op.constant_integers(1);
  Shape pattern = op.input(1).shape;
  if (coordinates.empty() || pattern.empty() || pattern.back() > whole.rank())
    refuse("its indices of {} do not fit {}", shape_text(pattern), shape_text(whole.shape));
  const auto axes = static_cast<int>(pattern.back());
  pattern.pop_back();
  Shape indices(element_count(pattern));
  for (std::size_t at = 0; at < coordinates.size(); ++at) {
    const std::int64_t length = whole.shape[at % axes];
    indices[at / axes] = indices[at / axes] * length + index_within(coordinates[at], length);
  }
  Shape merged{whole.size_between(0, axes)};
  merged.insert(merged.end(), whole.shape.begin() + axes, whole.shape.end());
  return gathered(op, op.run("Reshape", {op.input(0), Value::of_integers(merged)}), 0, indices, pattern);
}

Value gather_elements(Op op) {
  const Value& table = op.constant(0);
  const Shape indices = op.constant_integers(1);
  const Shape& shape = op.input(1).shape;
  const int chosen = table.axis_at(op.integer("axis", 0));
  if (std::ssize(shape) != table.rank()) refuse("its indices need the rank of its data");
  std::vector<double> values;
  for (std::int64_t at = 0; at < std::ssize(indices); ++at) {
    std::int64_t place = 0;
    std::int64_t rest = at;
    std::int64_t step = 1;
    for (int axis = table.rank() - 1; axis >= 0; --axis) {
      place += step * index_within(axis == chosen ? indices[at] : rest % shape[axis], table.shape[axis]);
      rest /= shape[axis];
      step *= table.shape[axis];
    }
    values.push_back((*table.constant)[place]);
  }
  return table.with(shape, std::move(values));
}

}  // namespace

Translators gather_operators() {
  return {{"Gather", single(gather)}, {"GatherND", single(gather_nd)}, {"GatherElements", single(gather_elements)}};
}

}  // namespace ganglion::exchange
