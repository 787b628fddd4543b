// What the engine knows of a kernel once its type is erased.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "formats/arrays/array.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion {

namespace tracing {
class Tracer;
}

using kernels::Access;
using kernels::PatternKind;
using kernels::Reach;
using kernels::Reducer;

// Every view has this layout.
using AnyView = kernels::View<std::byte, Access::update, Reach::anywhere>;

// The types that a kernel can view.
template <class Value>
consteval ElementType element_type_of() {
  using T = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<T, kernels::Bf16>) return ElementType::bf16;
  if constexpr (std::is_same_v<T, kernels::Byte>) return ElementType::u8;
  if constexpr (std::is_same_v<T, int>) return ElementType::i32;
  if constexpr (std::is_same_v<T, kernels::Long>) return ElementType::i64;
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, kernels::Bf16> || std::is_same_v<T, kernels::Byte> ||
                    std::is_same_v<T, int> || std::is_same_v<T, kernels::Long>,
                "a view is of float, Bf16, Byte, int or Long");
  return ElementType::f32;
}

// A view, or one 32-bit word of any other field.
struct Field {
  std::string name;
  std::size_t position;
  bool is_view = false;
  Access access = Access::read;
  Reach reach = Reach::single;
  ElementType type = ElementType::f32;
};

// Part of a launch. Row kernels always get whole rows.
struct Region {
  int first_row;
  int end_row;
  int first_column;
  int end_column;
};

using CpuLoops = void (*)(const std::byte* arguments, Region region);

// The pattern that a launch follows, with the positions of the fields that play its parts. See patterns.hpp.
struct Pattern {
  PatternKind kind = PatternKind::none;
  std::size_t source = 0;
  std::size_t target = 0;
  std::size_t scale = 0;
  int planes = 0;
  Reducer reducer = Reducer::other;
};

// Rows from which a kernel's result, times the scale, is subtracted.
struct ScaledTarget {
  const float* scale;
  float* rows;
  std::ptrdiff_t stride;
};

struct KernelInfo {
  std::string_view name;
  bool by_row;
  std::vector<Field> fields;
  CpuLoops run_on_cpu;
  Pattern (*pattern)(const std::byte* arguments);

  // Null without the trait AddsScaledLines. A ScaledTarget follows its arguments, in place of the view at
  // `scaled_lines`.
  CpuLoops subtract_on_cpu = nullptr;
  std::size_t scaled_lines = 0;

  void (*trace)(const std::byte* arguments, tracing::Tracer& tracer) = nullptr;  // with the trait Traceable

  bool is_pointwise = false;
  bool allows_bf16 = false;
  const KernelInfo& (*channels_last)() = nullptr;  // with the trait WithChannelsLast
  std::size_t channels = 0;                        // the position of that trait's field
};

// kernel_reflection.hpp defines it. Only plug-ins and the files that the build writes for kernels include that.
template <class Kernel>
const KernelInfo& kernel_info();

// The name of a field from the compiler's signature of a function that has its address as a template argument, or
// "arg" and its number if the signature is empty.
std::string field_name(std::string_view signature, std::size_t number);

}  // namespace ganglion
