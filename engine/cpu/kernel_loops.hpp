// Runs a kernel body in loops that the compiler vectorises, once for each instruction set.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/kernel_info.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::cpu {

template <class Kernel>
GANGLION_INLINE void loop_over_grid(const Kernel& kernel, int row, Region region) {
  const auto [height, width] = kernel.grid();
  const auto body = kernel.along(row);
  const int line = region.first_column / width;
  int plane = line / height;
  int y = line % height;
  for (int start = line * width; start < region.end_column; start += width) {
    const int end = std::min(width, region.end_column - start);
#pragma GCC ivdep
    for (int x = std::max(0, region.first_column - start); x < end; ++x) body(start + x, plane, y, x);
    if (++y < height) continue;
    y = 0;
    ++plane;
  }
}

template <class Kernel>
GANGLION_INLINE void loop(const Kernel& kernel, Region region) {
  for (int row = region.first_row; row < region.end_row; ++row) {
    if constexpr (kernels::RowKernel<Kernel>) {
      kernel(kernels::Team{}, row, region.end_column);
    } else if constexpr (requires { kernel.grid(); }) {
      loop_over_grid(kernel, row, region);
    } else {
#pragma GCC ivdep
      for (int column = region.first_column; column < region.end_column; ++column) kernel(row, column);
    }
  }
}

// Makes `kind` a constant in each loop, since a switch inside one stops vectorisation.
template <class Kernel, int Kind = 0>
GANGLION_INLINE void loop_for_kind(Kernel kernel, Region region) {
  using Enum = decltype(kernel.kind);
  if constexpr (Kind < static_cast<int>(Enum::count)) {
    if (kernel.kind != static_cast<Enum>(Kind)) return loop_for_kind<Kernel, Kind + 1>(kernel, region);
    kernel.kind = static_cast<Enum>(Kind);
    loop(kernel, region);
  }
}

template <class Kernel>
GANGLION_INLINE void run(const std::byte* arguments, Region region) {
  Kernel kernel;
  std::memcpy(&kernel, arguments, sizeof kernel);
  if constexpr (requires { kernel.kind; }) {
    loop_for_kind(kernel, region);
  } else {
    loop(kernel, region);
  }
}

template <class Kernel>
[[gnu::flatten]] void run_baseline(const std::byte* arguments, Region region) {
  run<Kernel>(arguments, region);
}

#ifdef __x86_64__
template <class Kernel>
[[gnu::flatten, gnu::target("avx2,fma")]] void run_avx2(const std::byte* arguments, Region region) {
  run<Kernel>(arguments, region);
}

template <class Kernel>
[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512bw,avx512vl,fma")]] void run_avx512(const std::byte* arguments,
                                                                                        Region region) {
  run<Kernel>(arguments, region);
}
#endif

template <class Kernel>
auto best_loops() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) return &run_avx512<Kernel>;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &run_avx2<Kernel>;
#endif
  return &run_baseline<Kernel>;
}

}  // namespace ganglion::cpu
