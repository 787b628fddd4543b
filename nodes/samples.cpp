#include "nodes/samples.hpp"

#include <algorithm>
#include <cmath>

#include "formats/array_file.hpp"
#include "kernels/philox.hpp"

namespace ganglion::nodes {
namespace {

Array read_data_file(const NodeBuilder& builder, const std::string& property) {
  const std::filesystem::path path = builder.data_file(property);
  try {
    ArrayFile file = read_array_file(path);
    Shape& shape = file.array.shape;
    if (file.format == ArrayFormat::idx && shape.size() == 3) shape.insert(shape.begin() + 1, 1);
    return file.array.type == ElementType::u8 ? std::move(file.array) : to_float32(std::move(file.array));
  } catch (const InputError& error) {
    builder.refuse_property(property, error.what());
  }
}

}  // namespace

std::optional<Samples> read_samples(const NodeBuilder& builder, const std::string& prefix) {
  const Properties& properties = builder.properties();
  const std::string file = prefix + "file";
  const std::string values = prefix + "values";
  if (!properties.has(file) && !properties.has(values)) return std::nullopt;
  if (properties.has(file) && properties.has(values)) {
    builder.refuse_property(values, fmt::format("give '{}' or '{}', not both", file, values));
  }
  Samples samples =
      properties.has(file) ? Samples{read_data_file(builder, file), file} : Samples{properties.values(values), values};
  Shape& shape = samples.array.shape;
  if (element_count(shape) == 0) {
    builder.refuse_property(samples.property,
                            fmt::format("'{}' holds no values: its shape is {}", samples.property, shape_text(shape)));
  }
  shape.resize(std::max<std::size_t>(shape.size(), 2), 1);
  if (shape[0] > std::numeric_limits<int>::max()) {
    builder.refuse_property(
        samples.property, fmt::format("'{}' has more than {} rows", samples.property, std::numeric_limits<int>::max()));
  }
  return samples;
}

Array random_samples(std::int64_t key, const Shape& shape, int classes) {
  Array samples = Array::zeros(ElementType::f32, shape);
  std::int64_t element = 0;
  for (float& value : samples.values<float>()) {
    const kernels::Word bits = kernels::random_bits(key, 0, element++).x;
    value = classes > 0 ? static_cast<float>(kernels::random_below(bits, classes)) : kernels::unit_uniform(bits);
  }
  return samples;
}

Array repeated(const Array& values, const Shape& shape) {
  Array result = Array::zeros(values.type, shape);
  for (auto next = result.bytes.begin(); next != result.bytes.end();) next = std::ranges::copy(values.bytes, next).out;
  return result;
}

ValueRange range_of(const Array& values) {
  ValueRange range{INFINITY, -INFINITY, true};
  const auto include = [&](float value) {
    if (std::isnan(value)) return;
    range = {std::min(range.least, value), std::max(range.most, value), range.whole && std::floor(value) == value};
  };
  if (values.type == ElementType::u8) {
    for (const std::uint8_t value : values.values<std::uint8_t>()) include(value);
  } else {
    std::ranges::for_each(values.values<float>(), include);
  }
  return range;
}

}  // namespace ganglion::nodes
