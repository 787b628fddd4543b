// Conversions between the types that a block can hold. Each gives the same value on every device.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The range of a whole number's type.
template <class T>
constexpr Long highest_of = sizeof(T) == 1   ? 0xFF
                            : sizeof(T) == 4 ? 0x7FFFFFFF
                                             : 0x7FFFFFFFFFFFFFFF;
template <class T>
constexpr Long lowest_of = sizeof(T) == 1 ? 0 : -highest_of<T> - 1;

template <class T>
constexpr bool is_whole = true;
template <>
inline constexpr bool is_whole<float> = false;
template <>
inline constexpr bool is_whole<Bf16> = false;

// To a whole number it rounds towards zero and saturates, and a NaN becomes 0. To any other it rounds to the nearest.
template <class To, class From>
GANGLION_INLINE To converted(From value) {
  if constexpr (!is_whole<To>) {
    return static_cast<float>(value);
  } else if constexpr (is_whole<From>) {
    const Long wide = value;
    return static_cast<To>(wide > highest_of<To> ? highest_of<To> : wide < lowest_of<To> ? lowest_of<To> : wide);
  } else {
    const float x = value;
    if (x >= static_cast<float>(highest_of<To>)) return static_cast<To>(highest_of<To>);
    if (x <= static_cast<float>(lowest_of<To>)) return static_cast<To>(lowest_of<To>);
    return is_nan(x) ? To{} : static_cast<To>(x);
  }
}

template <class From, class To>
struct Convert {
  In<From> input;
  Out<To> output;

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = converted<To>(input(row, column));
  }
};

// Every type to and from float, and to itself, which is a copy.
// clang-format off
#define GANGLION_CONVERSIONS(EACH)                                                         \
  EACH(FloatToBf16, float, Bf16) EACH(Bf16ToFloat, Bf16, float) EACH(CopyBf16, Bf16, Bf16) \
  EACH(FloatToByte, float, Byte) EACH(ByteToFloat, Byte, float) EACH(CopyByte, Byte, Byte) \
  EACH(FloatToInt, float, int)   EACH(IntToFloat, int, float)   EACH(CopyInt, int, int)    \
  EACH(FloatToLong, float, Long) EACH(LongToFloat, Long, float) EACH(CopyLong, Long, Long) \
  EACH(IntToLong, int, Long)     EACH(LongToInt, Long, int)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): they are the names of types
#define GANGLION_CONVERSION(Name, From, To) \
  using Name = Convert<From, To>;           \
  GANGLION_KERNEL(Name)
// NOLINTEND(bugprone-macro-parentheses)
GANGLION_CONVERSIONS(GANGLION_CONVERSION)
#undef GANGLION_CONVERSION

}  // namespace ganglion::kernels
