#include "nodes/samples.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "formats/array_file.hpp"
#include "kernels/philox.hpp"

namespace ganglion::nodes {
namespace {

namespace fs = std::filesystem;

std::shared_ptr<const Array> as_rows(Array values, const std::string& property) {
  Shape& shape = values.shape;
  if (element_count(shape) == 0) refuse("'{}' holds no values: its shape is {}", property, shape_text(shape));
  shape.resize(std::max<std::size_t>(shape.size(), 2), 1);
  if (shape[0] > std::numeric_limits<int>::max())
    refuse("'{}' has more than {} rows", property, std::numeric_limits<int>::max());
  return std::make_shared<const Array>(std::move(values));
}

// The editor builds a model at each edit, so a file is read again only if it has changed or no model holds it.
std::shared_ptr<const Array> read_data_file(const fs::path& path, const std::string& property) {
  static std::mutex mutex;
  static std::map<std::tuple<fs::path, fs::file_time_type, std::uintmax_t>, std::weak_ptr<const Array>> held;
  const std::scoped_lock lock(mutex);
  std::erase_if(held, [](const auto& entry) { return entry.second.expired(); });
  std::error_code ignored;
  auto& known = held[{fs::absolute(path), fs::last_write_time(path, ignored), fs::file_size(path, ignored)}];
  if (std::shared_ptr<const Array> rows = known.lock()) return rows;

  ArrayFile file = read_array_file(path);
  Shape& shape = file.array.shape;
  if (file.format == ArrayFormat::idx && shape.size() == 3) shape.insert(shape.begin() + 1, 1);
  std::shared_ptr<const Array> rows =
      as_rows(file.array.type == ElementType::u8 ? std::move(file.array) : to_float32(std::move(file.array)), property);
  known = rows;
  return rows;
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
  const std::string& property = properties.has(file) ? file : values;
  try {
    return Samples{properties.has(file) ? read_data_file(builder.data_file(file), file)
                                        : as_rows(properties.values(values), values),
                   property};
  } catch (const InputError& error) {
    builder.refuse_property(property, error.what());
  }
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
