// Runs a kernel body in loops that the compiler vectorises, once for each instruction set.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/cpu/gemm/vectors.hpp"
#include "engine/ir/kernel_info.hpp"
#include "kernels/core/grid.hpp"
#include "kernels/core/kernel.hpp"

namespace ganglion::cpu {

using kernels::Declares;
using kernels::Traits;

template <class Kernel>
GANGLION_INLINE void loop_over_grid(const Kernel& kernel, int row, Region region) {
  const auto [height, width] = kernel.grid();
  const auto body = kernel.along(row);
  const int line = region.first_column / width;
  int plane = line / height;
  int y = line % height;
  for (int start = line * width; start < region.end_column; start += width) {
    int end = std::min(width, region.end_column - start);
    if constexpr (Declares<Kernel, kernels::DoesWholeLines>) {
      const int lines = std::min({kernels::Band::most_lines, height - y, (region.end_column - start) / width});
      if (start >= region.first_column && lines > 0 && kernel.whole_lines(row, start, plane, {y, lines})) {
        start += (lines - 1) * width;
        y += lines - 1;
        end = 0;
      }
    }
    if constexpr (Declares<Kernel, kernels::Light>) {
      for (; start >= region.first_column && end % 8 == 0 && end > 0; end -= 8) {
#pragma omp simd simdlen(8)
        for (int lane = 0; lane < 8; ++lane) body(start + end - 8 + lane, plane, y, end - 8 + lane);
      }
    }
    if constexpr (Declares<Kernel, kernels::DoesWholeLine>) {
      if (start >= region.first_column && end == width && kernel.whole_line(row, start, plane, y)) end = 0;
    }
#pragma GCC ivdep
    for (int x = std::max(0, region.first_column - start); x < end; ++x) body(start + x, plane, y, x);
    if (++y < height) continue;
    y = 0;
    ++plane;
  }
}

// A general loop spends longer on a short row's ends than a light kernel does on its values.
template <int Width, class Kernel>
GANGLION_INLINE void loop_in_whole_vectors(const Kernel& kernel, Region region) {
  const int end = Width > 0 ? region.first_column + Width : region.end_column;
  for (int row = region.first_row; row < region.end_row; ++row) {
    const auto body = [&] {
      if constexpr (Declares<Kernel, kernels::HoistsRow>) {
        return kernel.along(row);
      } else {
        return [&](int column) { kernel(row, column); };
      }
    }();
    for (int first = region.first_column; first < end; first += 16) {
#pragma omp simd
      for (int lane = 0; lane < 16; ++lane) body(first + lane);
    }
  }
}

template <class Kernel>
GANGLION_INLINE void loop(const Kernel& kernel, Region region) {
  if constexpr (Declares<Kernel, kernels::DoesWholeRows>) {
    if (region.first_column == 0 && kernel.whole_rows(region.first_row, region.end_row, region.end_column)) return;
  }
  if constexpr (Declares<Kernel, kernels::Light> && !kernels::GridKernel<Kernel>) {
    const int width = region.end_column - region.first_column;
    if (width == 16) return loop_in_whole_vectors<16>(kernel, region);
    if (width == 32) return loop_in_whole_vectors<32>(kernel, region);
    if (width % 16 == 0) return loop_in_whole_vectors<0>(kernel, region);
  }
  for (int row = region.first_row; row < region.end_row; ++row) {
    if constexpr (kernels::RowKernel<Kernel>) {
      kernel(kernels::Team{}, row, region.end_column);
    } else if constexpr (Declares<Kernel, kernels::DoesRunsOfColumns>) {
      kernel.run_of_columns(row, region.first_column, region.end_column);
    } else if constexpr (kernels::GridKernel<Kernel>) {
      loop_over_grid(kernel, row, region);
    } else {
#pragma GCC ivdep
      for (int column = region.first_column; column < region.end_column; ++column) kernel(row, column);
    }
  }
}

// The next three make constants of what the kernel's traits name.

template <class Kernel, int Kind = 0>
GANGLION_INLINE void loop_for_kind(Kernel kernel, Region region) {
  constexpr auto kind = Traits<Kernel>::switch_field;
  using Enum = std::remove_reference_t<decltype(kernel.*kind)>;
  if constexpr (Kind < static_cast<int>(Enum::count)) {
    if (kernel.*kind != static_cast<Enum>(Kind)) return loop_for_kind<Kernel, Kind + 1>(kernel, region);
    kernel.*kind = static_cast<Enum>(Kind);
    loop(kernel, region);
  }
}

template <class Kernel>
GANGLION_INLINE void loop_for_window(Kernel kernel, Region region) {
  constexpr auto window = Traits<Kernel>::window_field;
  const auto settle = [&](int stride, int size) __attribute__((always_inline)) {
    const auto fits = [&](const kernels::Slide& slide) {
      return slide.stride == stride && (size == 0 || slide.size == size) && slide.dilation == 1 && slide.padding == 0;
    };
    if (!fits((kernel.*window).y) || !fits((kernel.*window).x)) return false;
    const auto settled = [&](const kernels::Slide& slide) {
      return kernels::Slide{slide.length, slide.places, size == 0 ? slide.size : size, stride, 1, 0};
    };
    Kernel plain = kernel;
    plain.*window = {settled((kernel.*window).y), settled((kernel.*window).x)};
    if (!(plain.*window).stays_inside()) return false;
    loop(plain, region);
    return true;
  };
  if (!settle(1, 0) && !settle(2, 2)) loop(kernel, region);
}

template <class Kernel>
GANGLION_INLINE void loop_for_one(Kernel kernel, Region region) {
  if (Traits<Kernel>::usually_one(kernel) != 1) return loop(kernel, region);
  Traits<Kernel>::usually_one(kernel) = 1;
  loop(kernel, region);
}

template <class Kernel>
GANGLION_INLINE void run_kernel(const std::byte* arguments, Region region) {
  Kernel kernel;
  std::memcpy(&kernel, arguments, sizeof kernel);
  if constexpr (requires { Traits<Kernel>::switch_field; }) {
    loop_for_kind(kernel, region);
  } else if constexpr (requires { Traits<Kernel>::window_field; }) {
    loop_for_window(kernel, region);
  } else if constexpr (requires { Traits<Kernel>::usually_one(kernel); }) {
    loop_for_one(kernel, region);
  } else {
    loop(kernel, region);
  }
}

// `Loops` is a kernel, or has a `run` of its own.
template <class Loops>
GANGLION_INLINE void run(const std::byte* arguments, Region region) {
  if constexpr (requires { Loops::run(arguments, region); }) {
    Loops::run(arguments, region);
  } else {
    run_kernel<Loops>(arguments, region);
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
  if (widest_vectors() == Vectors::avx512) return &run_avx512<Kernel>;
  if (widest_vectors() == Vectors::avx2) return &run_avx2<Kernel>;
#endif
  return &run_baseline<Kernel>;
}

}  // namespace ganglion::cpu
