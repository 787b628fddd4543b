#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ganglion {

using Shape = std::vector<std::int64_t>;

// Throws an InputError if a size is negative or the product is beyond any memory.
std::int64_t element_count(const Shape& shape);
std::string shape_text(const Shape& shape);

// By NumPy's rule. Throws an InputError if they do not fit together.
Shape broadcast_shape(Shape first, Shape second);

enum class ElementType { f32, f64, f16, bf16, u8, u16, u32, u64, i8, i16, i32, i64 };

std::size_t element_size(ElementType type);
const char* name_of(ElementType type);
inline bool is_floating(ElementType type) { return type <= ElementType::bf16; }

// Values in row-major order and this machine's byte order.
struct Array {
  ElementType type = ElementType::f32;
  Shape shape;
  std::vector<std::byte> bytes;

  static Array zeros(ElementType type, const Shape& shape);
  static Array of_floats(const Shape& shape, std::span<const float> values);

  template <class T>
  std::span<T> values() {
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  template <class T>
  std::span<const T> values() const {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  bool operator==(const Array&) const = default;
};

// The same for values that nobody changes, so that they need no copy.
struct SharedArray {
  ElementType type = ElementType::f32;
  Shape shape;
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;
  bool is_mapped = false;  // from a file, so a pass over all of it is slow

  static SharedArray of(Array array);

  std::size_t row_bytes() const { return bytes.size() / shape.front(); }
  SharedArray rows(std::int64_t first, std::int64_t count) const;

  // Of bytes or floats.
  float at(std::size_t index) const {
    return type == ElementType::u8 ? std::to_integer<int>(bytes[index])
                                   : reinterpret_cast<const float*>(bytes.data())[index];
  }
};

// The first NaN or infinity among floats of any width.
struct NonFinite {
  std::size_t index;
  bool is_nan;

  const char* text() const { return is_nan ? "a NaN" : "an infinity"; }
};

bool is_finite(const Array& array);
std::optional<NonFinite> find_non_finite(const Array& array);

Array to_float32(Array array);

// To one of the types that a block can hold. A fraction is rounded to the nearest f32 or bf16, but a whole number must
// stay what it is: the result is empty if one does not fit, or may have been rounded already.
std::optional<Array> to_type(Array array, ElementType type);

void swap_byte_order(std::span<std::byte> bytes, std::size_t value_bytes);

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace ganglion
