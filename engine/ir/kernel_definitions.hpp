// Comes before kernels' headers in the files that compile their CPU loops, which the build writes.
#pragma once

#include "engine/ir/kernel_reflection.hpp"

// Taking its address in a variable that must be kept instantiates the function. Unlike an explicit instantiation this
// works inside the kernels' namespace, and may be repeated in several files.
#undef GANGLION_KERNEL
#define GANGLION_KERNEL(Name, ...)          \
  GANGLION_KERNEL_TRAITS(Name, __VA_ARGS__) \
  [[gnu::used]] static constexpr auto* info_of_##Name = &kernel_info<Name>;
