#include "nodes/math/indices.hpp"

#include <algorithm>

namespace ganglion::nodes {

int count_indices(const NodeBuilder& builder, const std::string& property) {
  const std::optional<ValueRange> range = builder.block(builder.input(0)).range;
  const bool given = builder.properties().has(property);
  if (!given && !range)
    refuse("{} needs '{}', since the range of its input is not known", builder.node().type->name, property);
  const int count = given ? builder.properties().integer(property)
                          : static_cast<int>(std::clamp<float>(range->most + 1, 1, largest_exact_index));
  if (range && !range->holds_indices(count)) {
    builder.refuse_input(0, fmt::format("an index must be a whole number from 0 to {}, but the input's values {}",
                                        count - 1, range->text()));
  }
  return count;
}

Shape shape_for_indices(const NodeBuilder& builder, int width) {
  Shape shape = builder.input(0).shape();
  if (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  if (shape.size() > 2) {
    builder.refuse_input(0, fmt::format("it needs indices as [batch, 1] or [batch, time], not {}",
                                        shape_text(builder.input(0).shape())));
  }
  shape.push_back(width);
  return shape;
}

}  // namespace ganglion::nodes
