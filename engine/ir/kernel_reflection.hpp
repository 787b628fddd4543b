// Derives a KernelInfo from a kernel's struct, so that no list of its arguments can go stale.
#pragma once

#include <type_traits>

#include "engine/cpu/descent_loops.hpp"
#include "engine/cpu/kernel_loops.hpp"
#include "engine/ir/kernel_info.hpp"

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

template <class Struct, class Visitor>
void visit_fields(const Struct& object, Visitor visit) {
  constexpr int count = field_count<Struct>();
  static_assert(count >= 1 && count <= 20, "a kernel has 1 to 20 arguments");
#define GANGLION_VISIT_FIELDS(number, ...) \
  if constexpr (count == (number)) {       \
    const auto& [__VA_ARGS__] = object;    \
    visit(__VA_ARGS__);                    \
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

template <class T>
void describe(const void* object, const T& field, std::vector<Field>& fields) {
  const auto position =
      static_cast<std::size_t>(reinterpret_cast<const std::byte*>(&field) - static_cast<const std::byte*>(object));
  if constexpr (requires { T::reach; }) {
    fields.push_back({position, true, T::access, T::reach});
  } else {
    static_assert(alignof(T) == 4, "a kernel argument is a view, a 32-bit value or a struct of such values");
    for (std::size_t word = 0; word < sizeof(T); word += 4)
      fields.push_back({position + word, false, Access::read, Reach::single});
  }
}

template <class Kernel>
Epilogue epilogue_of([[maybe_unused]] const std::byte* arguments) {
  if constexpr (requires(Kernel kernel) { kernel.rectifies(); }) {
    Kernel kernel;
    std::memcpy(&kernel, arguments, sizeof kernel);
    if (kernel.rectifies()) return Epilogue::rectifier;
  }
  if constexpr (requires { Kernel::adds_bias; }) return Epilogue::bias;
  if constexpr (requires { Kernel::descends; }) return Epilogue::descent;
  return Epilogue::none;
}

template <class Kernel>
int pooled_planes_of([[maybe_unused]] const std::byte* arguments) {
  if constexpr (requires { Kernel::pools; }) {
    Kernel kernel;
    std::memcpy(&kernel, arguments, sizeof kernel);
    return kernel.channels;
  }
  return 0;
}

template <class Kernel>
decltype(KernelInfo::descend_on_cpu) descent_of() {
  if constexpr (requires(Kernel kernel) { kernel.lines_from(0); }) return cpu::best_loops<cpu::DescentLoops<Kernel>>();
  return nullptr;
}

}  // namespace reflection

template <class Kernel>
[[gnu::noinline]] const KernelInfo& kernel_info() {
  static const KernelInfo info = [] {
    const Kernel sample{};
    std::vector<Field> fields;
    reflection::visit_fields(sample,
                             [&](const auto&... field) { (reflection::describe(&sample, field, fields), ...); });
    return KernelInfo{
        kernels::KernelName<Kernel>::text, kernels::RowKernel<Kernel>,       fields,
        cpu::best_loops<Kernel>(),         &reflection::epilogue_of<Kernel>, &reflection::pooled_planes_of<Kernel>,
        reflection::descent_of<Kernel>()};
  }();
  return info;
}

}  // namespace ganglion
