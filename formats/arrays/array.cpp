#include "formats/arrays/array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"

namespace ganglion {
namespace {

static_assert(std::endian::native == std::endian::little, "the file formats assume a little-endian machine");

float from_half(std::uint16_t bits) {
  const int exponent = (bits >> 10U) & 0x1F;
  const auto fraction = static_cast<float>(bits & 0x3FFU);
  float size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1F) size = fraction == 0 ? INFINITY : std::numeric_limits<float>::quiet_NaN();
  return (bits & 0x8000U) != 0 ? -size : size;
}

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16U); }

template <class T>
float plain_cast(T value) {
  return static_cast<float>(value);
}

template <class T>
Array converted(const Array& array, float (*convert)(T) = plain_cast<T>) {
  Array result = Array::zeros(ElementType::f32, array.shape);
  std::ranges::transform(array.values<T>(), result.values<float>().begin(), convert);
  return result;
}

template <class T, class Convert>
std::optional<NonFinite> first_non_finite(std::span<const T> values, Convert convert) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (const auto value = convert(values[index]); !std::isfinite(value)) return NonFinite{index, std::isnan(value)};
  }
  return std::nullopt;
}

std::uint16_t to_bfloat(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return std::isnan(value) ? 0x7FC0U : (bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
}

template <class T>
std::optional<Array> to_whole_numbers(const Array& floats, ElementType type) {
  constexpr float largest_exact = (1U << 24U) - 1;  // a larger float may stand for several whole numbers
  Array result = Array::zeros(type, floats.shape);
  T* next = result.values<T>().data();
  for (const float value : floats.values<float>()) {
    if (!(std::abs(value) <= largest_exact) || std::trunc(value) != value || !std::in_range<T>(std::lround(value)))
      return std::nullopt;
    *next++ = static_cast<T>(value);
  }
  return result;
}

// Faulting in small pages one by one takes several times as long as filling them.
void ask_for_pages(void* start, std::size_t size) {
  const auto advise = [&](std::size_t unit, int advice) {
    if (size >= 4 * unit && std::align(unit, unit, start, size) != nullptr) madvise(start, size / unit * unit, advice);
  };
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (size >= 4 * huge_page) return advise(huge_page, MADV_HUGEPAGE);
#ifdef MADV_POPULATE_WRITE
  constexpr std::size_t largest_small_page = std::size_t{64} << 10U;
  advise(largest_small_page, MADV_POPULATE_WRITE);
#endif
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  constexpr std::int64_t limit = std::int64_t{1} << 48U;
  std::int64_t count = 1;
  for (const std::int64_t size : shape) {
    if (size < 0) refuse("the shape {} has a negative size", shape_text(shape));
    if (size > 0 && count > limit / size) refuse("the shape {} is too large", shape_text(shape));
    count *= size;
  }
  return count;
}

std::string shape_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Shape broadcast_shape(Shape first, Shape second) {
  const std::string both = shape_text(first) + " and " + shape_text(second);
  if (first.size() < second.size()) std::swap(first, second);
  second.insert(second.begin(), first.size() - second.size(), 1);
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    if (first[axis] != second[axis] && first[axis] != 1 && second[axis] != 1)
      refuse("the shapes {} do not fit together: counted from the right, sizes must be equal or 1", both);
    first[axis] = std::max(first[axis], second[axis]);
  }
  return first;
}

std::size_t element_size(ElementType type) {
  using enum ElementType;
  if (type == u8 || type == i8) return 1;
  if (type == f16 || type == bf16 || type == u16 || type == i16) return 2;
  return type == f64 || type == u64 || type == i64 ? 8 : 4;
}

const char* name_of(ElementType type) {
  constexpr std::array names{"f32", "f64", "f16", "bf16", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"};
  return names.at(static_cast<std::size_t>(type));
}

Array Array::zeros(ElementType type, const Shape& shape) {
  const std::size_t size = element_count(shape) * element_size(type);
  Array array{type, shape, {}};
  array.bytes.reserve(size);
  ask_for_pages(array.bytes.data(), size);
  array.bytes.resize(size);
  return array;
}

Array Array::of_floats(const Shape& shape, std::span<const float> values) {
  const auto bytes = std::as_bytes(values);
  return {ElementType::f32, shape, {bytes.begin(), bytes.end()}};
}

bool is_finite(const Array& array) {
  if (array.type != ElementType::f32) return !find_non_finite(array);
  // Without an early exit this vectorises.
  std::size_t bad = 0;
  for (const float value : array.values<float>()) bad += std::abs(value) <= std::numeric_limits<float>::max() ? 0 : 1;
  return bad == 0;
}

std::optional<NonFinite> find_non_finite(const Array& array) {
  switch (array.type) {
    case ElementType::f32: return first_non_finite(array.values<float>(), plain_cast<float>);
    case ElementType::f64: return first_non_finite(array.values<double>(), std::identity{});
    case ElementType::f16: return first_non_finite(array.values<std::uint16_t>(), from_half);
    case ElementType::bf16: return first_non_finite(array.values<std::uint16_t>(), from_bfloat);
    default: return std::nullopt;
  }
}

Array to_float32(Array array) {
  switch (array.type) {
    case ElementType::f32: break;
    case ElementType::f64: return converted<double>(array);
    case ElementType::f16: return converted<std::uint16_t>(array, from_half);
    case ElementType::bf16: return converted<std::uint16_t>(array, from_bfloat);
    case ElementType::u8: return converted<std::uint8_t>(array);
    case ElementType::u16: return converted<std::uint16_t>(array);
    case ElementType::u32: return converted<std::uint32_t>(array);
    case ElementType::u64: return converted<std::uint64_t>(array);
    case ElementType::i8: return converted<std::int8_t>(array);
    case ElementType::i16: return converted<std::int16_t>(array);
    case ElementType::i32: return converted<std::int32_t>(array);
    case ElementType::i64: return converted<std::int64_t>(array);
  }
  return array;
}

std::optional<Array> to_type(Array array, ElementType type) {
  if (array.type == type) return array;
  if (array.type == ElementType::f64 && !is_floating(type) &&
      std::ranges::any_of(array.values<double>(), [](double value) { return std::trunc(value) != value; }))
    return std::nullopt;
  array = to_float32(std::move(array));
  switch (type) {
    case ElementType::f32: return array;
    case ElementType::u8: return to_whole_numbers<std::uint8_t>(array, type);
    case ElementType::i32: return to_whole_numbers<std::int32_t>(array, type);
    case ElementType::i64: return to_whole_numbers<std::int64_t>(array, type);
    case ElementType::bf16: {
      Array result = Array::zeros(type, array.shape);
      std::ranges::transform(array.values<float>(), result.values<std::uint16_t>().begin(), to_bfloat);
      return result;
    }
    default: return std::nullopt;
  }
}

SharedArray SharedArray::of(Array array) {
  const auto kept = std::make_shared<const Array>(std::move(array));
  return {kept->type, kept->shape, kept->bytes, kept};
}

SharedArray SharedArray::rows(std::int64_t first, std::int64_t count) const {
  SharedArray part = *this;
  part.shape.front() = count;
  part.bytes = bytes.subspan(first * row_bytes(), count * row_bytes());
  return part;
}

void swap_byte_order(std::span<std::byte> bytes, std::size_t value_bytes) {
  for (; value_bytes > 1 && !bytes.empty(); bytes = bytes.subspan(value_bytes))
    std::ranges::reverse(bytes.first(value_bytes));
}

}  // namespace ganglion
