#include "formats/samples/samples.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "formats/samples/find_float.hpp"

namespace ganglion {
namespace {

// Empty if the floats hold every value exactly.
template <class T>
std::optional<SharedArray> doubles_of(const Array& array) {
  const auto is_rounded = [](T value) { return std::abs(static_cast<double>(value) - static_cast<float>(value)) > 0; };
  if (std::ranges::none_of(array.values<T>(), is_rounded)) return std::nullopt;
  Array doubles = Array::zeros(ElementType::f64, array.shape);
  std::ranges::copy(array.values<T>(), doubles.values<double>().begin());
  return SharedArray::of(std::move(doubles));
}

Samples from_doubles(Array doubles, std::vector<Label> labels) {
  Array floats = Array::zeros(ElementType::f32, doubles.shape);
  bool is_rounded = false;
  for (float* next = floats.values<float>().data(); const double value : doubles.values<double>()) {
    *next = static_cast<float>(value);
    is_rounded |= std::abs(value - *next++) > 0;
  }
  Samples samples = Samples::of(SharedArray::of(std::move(floats)), std::move(labels));
  if (is_rounded) samples.doubles = SharedArray::of(std::move(doubles));
  return samples;
}

SharedArray select_rows(const SharedArray& all, const std::vector<bool>& marks, bool wanted) {
  Array part{all.type, all.shape, {}};
  part.shape[0] = std::count(marks.begin(), marks.end(), wanted);
  part.bytes.reserve(part.shape[0] * all.row_bytes());
  for (std::size_t row = 0; row < marks.size(); ++row) {
    const std::span<const std::byte> bytes = all.bytes.subspan(row * all.row_bytes(), all.row_bytes());
    if (marks[row] == wanted) part.bytes.insert(part.bytes.end(), bytes.begin(), bytes.end());
  }
  return SharedArray::of(std::move(part));
}

template <class Change>
Samples with_each_array(Samples samples, Change change) {
  samples.values = change(samples.values);
  if (samples.doubles) samples.doubles = change(*samples.doubles);
  if (samples.hashes) samples.hashes = change(*samples.hashes);
  return samples;
}

// It is the slowest of the passes over a large array.
std::uint32_t checksum_in_halves(std::string_view bytes, std::uint32_t so_far) {
  constexpr std::size_t worth_a_thread = 16 << 20;
  if (bytes.size() < worth_a_thread) return checksum(bytes, so_far);
  const std::string_view second = bytes.substr(bytes.size() / 2);
  std::future<std::uint32_t> of_second = std::async([second] { return checksum(second); });
  const std::uint32_t of_first = checksum(bytes.substr(0, bytes.size() / 2), so_far);
  return static_cast<std::uint32_t>(crc32_combine(of_first, of_second.get(), static_cast<z_off_t>(second.size())));
}

// A checksum of floats in which a long run of zeros costs only the logarithm of its length.
class SparseChecksum {
 public:
  explicit SparseChecksum(std::uint32_t so_far) : sum_(so_far) {}

  void add(float value) { waiting_.push_back(value); }
  void add_zeros(int count) {
    constexpr int longest_plain_run = 128;
    if (count <= longest_plain_run) return waiting_.resize(waiting_.size() + count);
    sum_ = ~static_cast<std::uint32_t>(crc32_combine(~flush(), 0, static_cast<z_off_t>(count * sizeof(float))));
  }
  std::uint32_t flush() {
    sum_ = checksum(as_text(std::as_bytes(std::span(waiting_))), sum_);
    waiting_.clear();
    return sum_;
  }

 private:
  std::uint32_t sum_;
  std::vector<float> waiting_;
};

}  // namespace

Shape Samples::row_shape() const {
  if (!widths.empty()) return {std::accumulate(widths.begin(), widths.end(), std::int64_t{0})};
  return {values.shape.begin() + 1, values.shape.end()};
}

std::optional<std::size_t> Samples::find_missing() const {
  return find_float(values, [](float value) { return std::isnan(value); });
}

Samples Samples::slice(std::int64_t first, std::int64_t count) const {
  return with_each_array(*this, [&](const SharedArray& all) { return all.rows(first, count); });
}

Samples Samples::select(const std::vector<bool>& marks, bool wanted) const {
  return with_each_array(*this, [&](const SharedArray& all) { return select_rows(all, marks, wanted); });
}

std::uint32_t Samples::checksum(std::uint32_t so_far) const {
  if (widths.empty()) return checksum_in_halves(as_text(values.bytes), so_far);
  SparseChecksum sum(so_far);
  for (std::size_t index = 0; index < size(); sum.flush()) {
    for (const int width : widths) {
      const float value = values.at(index++);
      if (width == 1) {
        sum.add(value);
      } else if (value >= 0) {
        sum.add_zeros(static_cast<int>(value));
        sum.add(1);
        sum.add_zeros(width - 1 - static_cast<int>(value));
      } else {
        sum.add_zeros(width);
      }
    }
  }
  return sum.flush();
}

Samples Samples::of(SharedArray values, std::vector<Label> labels) {
  Shape& shape = values.shape;
  if (element_count(shape) == 0) refuse("it holds no values: its shape is {}", shape_text(shape));
  shape.resize(std::max<std::size_t>(shape.size(), 2), 1);
  if (shape[0] > std::numeric_limits<int>::max()) refuse("it has more than {} rows", std::numeric_limits<int>::max());
  return {std::move(values), std::move(labels)};
}

Samples Samples::of(Array values, std::vector<Label> labels) {
  using enum ElementType;
  if (values.type == u8 || values.type == f32) return of(SharedArray::of(std::move(values)), std::move(labels));
  limits::require_memory(values.bytes.size() + element_count(values.shape) * sizeof(float), "turning it into floats");
  std::optional<SharedArray> doubles = values.type == i64   ? doubles_of<std::int64_t>(values)
                                       : values.type == u64 ? doubles_of<std::uint64_t>(values)
                                       : values.type == i32 ? doubles_of<std::int32_t>(values)
                                       : values.type == u32 ? doubles_of<std::uint32_t>(values)
                                                            : std::nullopt;
  Samples samples = values.type == f64 ? from_doubles(std::move(values), std::move(labels))
                                       : of(SharedArray::of(to_float32(std::move(values))), std::move(labels));
  if (doubles) samples.doubles = std::move(doubles);
  if (samples.doubles) samples.doubles->shape = samples.values.shape;
  return samples;
}

}  // namespace ganglion
