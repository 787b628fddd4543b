// Where a Dataset's rows come from. An array of samples has a row for each, and holds bytes or floats.
#pragma once

#include <optional>
#include <string>

#include "engine/node_builder.hpp"

namespace ganglion::nodes {

struct Samples {
  std::shared_ptr<const Array> array;
  std::string property;  // that they came from
};

// From the property `<prefix>file` or `<prefix>values`, if either is there.
std::optional<Samples> read_samples(const NodeBuilder& builder, const std::string& prefix);

// Uniform in [0, 1), or with `classes` whole numbers below it.
Array random_samples(std::int64_t key, const Shape& shape, int classes);

// The values again and again, until they fill the shape.
Array repeated(const Array& values, const Shape& shape);

// NaN is left out.
ValueRange range_of(const Array& values);

}  // namespace ganglion::nodes
