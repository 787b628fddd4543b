// A kernel is a struct of views, 32-bit values and structs of such values, with one body, in one of two forms:
//   void operator()(int row, int column) const             runs for every element
//   void operator()(Team, int row, int columns) const      runs for every row
// GANGLION_KERNEL(Name) follows the struct and makes it launchable. After the name it may list traits: see traits.hpp.
#pragma once

#include "kernels/core/bf16.hpp"
#include "kernels/core/team.hpp"
#include "kernels/core/traits.hpp"
#include "kernels/core/views.hpp"

namespace ganglion::kernels {

template <class Kernel>
concept RowKernel = requires(const Kernel kernel, Team team) {
  kernel(team, 0, 0);
};

#if defined(__CUDACC_RTC__) && !defined(GANGLION_ENTRY_POINTS)

#define GANGLION_KERNEL(Name, ...)

#elif defined(__CUDACC__)

template <class Kernel>
GANGLION_INLINE void run_on_grid(const Kernel& kernel, int rows, int columns) {
  if constexpr (RowKernel<Kernel>) {
    kernel(Team{}, blockIdx.x, columns);
  } else if (const Word index = blockIdx.x * block_threads + threadIdx.x; index < Word(rows * columns)) {
    kernel(index / columns, index % columns);
  }
}

#define GANGLION_KERNEL(Name, ...)                                                                                  \
  extern "C" __global__ void __launch_bounds__(block_threads) ganglion_##Name(Name kernel, int rows, int columns) { \
    run_on_grid(kernel, rows, columns);                                                                             \
  }

#else

#define GANGLION_KERNEL_TRAITS(Name, ...)                            \
  template <>                                                        \
  struct Traits<Name> : TraitList<Name __VA_OPT__(, ) __VA_ARGS__> { \
    static constexpr const char* name = #Name;                       \
  };

#define GANGLION_KERNEL(...) GANGLION_KERNEL_TRAITS(__VA_ARGS__)

#endif

}  // namespace ganglion::kernels
