// Derives a KernelInfo from a kernel's struct, so that no list of its arguments can go stale.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include "engine/cpu/kernel_loops.hpp"
#include "engine/cpu/scaled_lines_loops.hpp"
#include "engine/ir/kernel_info.hpp"
#include "engine/ir/tracer.hpp"

namespace ganglion {
namespace reflection {

struct Anything {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Struct, class... Fields>
consteval int field_count() {
  if constexpr (requires { Struct{Fields{}..., Anything{}}; }) {
    return field_count<Struct, Fields..., Anything>();
  } else {
    return sizeof...(Fields);
  }
}

// Calls `visit` with all fields, and returns its result.
template <class Struct, class Visitor>
constexpr auto visit_fields(const Struct& object, Visitor visit) {
  constexpr int count = field_count<Struct>();
  static_assert(count >= 1 && count <= 20, "a kernel has 1 to 20 arguments");
#define GANGLION_VISIT_FIELDS(number, ...) \
  if constexpr (count == (number)) {       \
    const auto& [__VA_ARGS__] = object;    \
    return visit(__VA_ARGS__);             \
  }
  GANGLION_VISIT_FIELDS(1, a)
  GANGLION_VISIT_FIELDS(2, a, b)
  GANGLION_VISIT_FIELDS(3, a, b, c)
  GANGLION_VISIT_FIELDS(4, a, b, c, d)
  GANGLION_VISIT_FIELDS(5, a, b, c, d, e)
  GANGLION_VISIT_FIELDS(6, a, b, c, d, e, f)
  GANGLION_VISIT_FIELDS(7, a, b, c, d, e, f, g)
  GANGLION_VISIT_FIELDS(8, a, b, c, d, e, f, g, h)
  GANGLION_VISIT_FIELDS(9, a, b, c, d, e, f, g, h, i)
  GANGLION_VISIT_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  GANGLION_VISIT_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  GANGLION_VISIT_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
  GANGLION_VISIT_FIELDS(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  GANGLION_VISIT_FIELDS(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  GANGLION_VISIT_FIELDS(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  GANGLION_VISIT_FIELDS(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
  GANGLION_VISIT_FIELDS(17, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q)
  GANGLION_VISIT_FIELDS(18, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  GANGLION_VISIT_FIELDS(19, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s)
  GANGLION_VISIT_FIELDS(20, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t)
#undef GANGLION_VISIT_FIELDS
}

template <class Kernel>
inline constexpr Kernel sample{};

template <class Kernel, class T>
std::size_t position_of(const T& field) {
  return reinterpret_cast<const std::byte*>(&field) - reinterpret_cast<const std::byte*>(&sample<Kernel>);
}

// Only GCC takes the address of a field as a template argument in all the versions that we support.
#if defined(__GNUC__) && !defined(__clang__)
template <auto Field>
constexpr const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

template <std::size_t Index, class First, class... Rest>
constexpr auto address_of_nth(const First& first, const Rest&... rest) {
  if constexpr (Index == 0) {
    return &first;
  } else {
    return address_of_nth<Index - 1>(rest...);
  }
}

template <class Kernel, std::size_t Index>
constexpr const char* field_signature() {
  return signature_with<visit_fields(sample<Kernel>,
                                     [](const auto&... all) { return address_of_nth<Index>(all...); })>();
}
#else
template <class Kernel, std::size_t Index>
constexpr const char* field_signature() {
  return "";
}
#endif

// This and its caller run once. Unless they are cold, optimising them takes as long as the loops of most kernels.
template <class T>
[[gnu::cold, gnu::noinline]] void describe(std::size_t position, const char* signature, std::size_t index,
                                           std::vector<Field>& fields) {
  const std::string name = field_name(signature, index);
  if constexpr (requires { T::reach; }) {
    fields.push_back({name, position, true, T::access, T::reach, element_type_of<typename T::Element>()});
  } else {
    static_assert(alignof(T) == 4, "a kernel argument is a view, a 32-bit value or a struct of such values");
    for (std::size_t word = 0; word < sizeof(T); word += 4) fields.push_back({name, position + word});
  }
}

template <class Kernel, std::size_t... Index>
[[gnu::cold]] std::vector<Field> fields_of(std::index_sequence<Index...> /*all*/) {
  std::vector<Field> fields;
  visit_fields(sample<Kernel>, [&]<class... T>(const T&... field) {
    (describe<T>(position_of<Kernel>(field), field_signature<Kernel, Index>(), Index, fields), ...);
  });
  return fields;
}

template <class Kernel>
Pattern pattern_of([[maybe_unused]] const std::byte* arguments) {
  using Traits = kernels::Traits<Kernel>;
  Pattern pattern;
  if constexpr (requires { Traits::pattern; }) {
    Kernel kernel;
    std::memcpy(&kernel, arguments, sizeof kernel);
    if constexpr (requires { Traits::when; }) {
      if (!(kernel.*Traits::when)()) return pattern;
    }
    pattern.kind = Traits::pattern;
    if constexpr (requires { Traits::source; }) pattern.source = position_of<Kernel>(sample<Kernel>.*Traits::source);
    if constexpr (requires { Traits::target; }) pattern.target = position_of<Kernel>(sample<Kernel>.*Traits::target);
    if constexpr (requires { Traits::scale; }) pattern.scale = position_of<Kernel>(sample<Kernel>.*Traits::scale);
    if constexpr (requires { Traits::planes; }) pattern.planes = kernel.*Traits::planes;
    if constexpr (requires { Traits::reducer; }) pattern.reducer = (kernel.*Traits::reducer)();
  }
  return pattern;
}

template <class Kernel>
[[gnu::cold]] void trace_kernel(const std::byte* arguments, tracing::Tracer& tracer) {
  Kernel kernel;
  std::memcpy(&kernel, arguments, sizeof kernel);
  tracer.follow(&kernel);
  kernel.trace(tracer);
}

template <class Kernel>
KernelInfo reflect() {
  using Traits = kernels::Traits<Kernel>;
  KernelInfo info{Traits::name, kernels::RowKernel<Kernel>,
                  fields_of<Kernel>(std::make_index_sequence<field_count<Kernel>()>()), cpu::best_loops<Kernel>(),
                  &pattern_of<Kernel>};
  if constexpr (requires { Traits::scaled_lines; }) {
    info.subtract_on_cpu = cpu::best_loops<cpu::ScaledLinesLoops<Kernel>>();
    info.scaled_lines = position_of<Kernel>(sample<Kernel>.*Traits::scaled_lines);
  }
  if constexpr (kernels::Declares<Kernel, kernels::Traceable>) info.trace = &trace_kernel<Kernel>;
  info.is_pointwise = kernels::Declares<Kernel, kernels::Pointwise>;
  info.allows_bf16 = kernels::Declares<Kernel, kernels::AllowsBf16>;
  if constexpr (requires { Traits::channels_field; }) {
    info.channels_last = &kernel_info<typename Traits::ChannelsLast>;
    info.channels = position_of<Kernel>(sample<Kernel>.*Traits::channels_field);
  }
  return info;
}

}  // namespace reflection

template <class Kernel>
[[gnu::noinline]] const KernelInfo& kernel_info() {
  static const KernelInfo info = reflection::reflect<Kernel>();
  return info;
}

}  // namespace ganglion
