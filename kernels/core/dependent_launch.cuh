// Programmatic dependent launch: from compute capability 9.0 on, a kernel may be set up while the one before it ends.
// No kernel signals sooner than that, since the waiting thread blocks then cost more than they save.
#pragma once

#include "kernels/core/portable.hpp"

namespace ganglion::kernels {

// It comes before the kernel touches any memory. The compiler moves loads that it takes for read-only above the wait,
// so it must believe that this writes to every buffer.
template <class... Values>
GANGLION_INLINE void wait_for_earlier_kernels(Values*... buffers) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  ([&] { asm volatile("" ::"l"(buffers) : "memory"); }(), ...);
#endif
}

}  // namespace ganglion::kernels
