// A kernel is a struct of views, 32-bit values and structs of such values, with one body, in one of two forms:
//   void operator()(int row, int column) const             runs for every element
//   void operator()(Team, int row, int columns) const      runs for every row
// A field named `kind`, of an enum that ends in `count`, gets a vectorised CPU loop for each of its values.
// One with a static `is_light`, for a body of a few exact operations, gets a second CPU loop for rows of whole vectors.
// That loop calls `along(row)`, if there is one, for a body that has loaded what the row's elements share.
// A `whole_rows(first, end, columns)` that returns true has done those rows in the CPU's loops' place.
// One with a static `pools` has `channels` planes in a row, and each needs only that plane of its first block.
// GANGLION_KERNEL(Name) follows the struct and makes it launchable.
#pragma once

#include "kernels/core/team.hpp"
#include "kernels/core/views.hpp"

namespace ganglion::kernels {

template <class Kernel>
concept RowKernel = requires(const Kernel kernel, Team team) {
  kernel(team, 0, 0);
};

// What `lines_from(row)` returns, in a kernel whose last block gets factors[row] * lines[row * step + column] up to
// `end_row`. The CPU can then apply such a gradient without storing it.
struct ScaledLines {
  int end_row;
  const float* factors;
  const float* lines;
  Long step;
};

#if defined(__CUDACC_RTC__) && !defined(GANGLION_ENTRY_POINTS)

#define GANGLION_KERNEL(Name)

#elif defined(__CUDACC__)

template <class Kernel>
GANGLION_INLINE void run_on_grid(const Kernel& kernel, int rows, int columns) {
  if constexpr (RowKernel<Kernel>) {
    kernel(Team{}, blockIdx.x, columns);
  } else if (const Word index = blockIdx.x * block_threads + threadIdx.x; index < Word(rows * columns)) {
    kernel(index / columns, index % columns);
  }
}

#define GANGLION_KERNEL(Name)                                                                                       \
  extern "C" __global__ void __launch_bounds__(block_threads) ganglion_##Name(Name kernel, int rows, int columns) { \
    run_on_grid(kernel, rows, columns);                                                                             \
  }

#else

template <class Kernel>
struct KernelName;

#define GANGLION_KERNEL_NAME(Name)             \
  template <>                                  \
  struct KernelName<Name> {                    \
    static constexpr const char* text = #Name; \
  };

#define GANGLION_KERNEL(Name) GANGLION_KERNEL_NAME(Name)

#endif

}  // namespace ganglion::kernels
