// Comes before kernels' headers in the files that compile their CPU loops, which the build writes. There is one for
// each folder of kernels, and it defines GANGLION_KERNEL_FOLDER.
#pragma once

#include <string_view>

#include "engine/ir/kernel_reflection.hpp"

namespace ganglion {

// Taking its address instantiates the function. A kernel that is only included from another folder is left to that one.
template <class Kernel, bool IsInFolder>
constexpr auto instantiate_kernel() {
  if constexpr (IsInFolder) {
    return &kernel_info<Kernel>;
  } else {
    return nullptr;
  }
}

}  // namespace ganglion

// Unlike an explicit instantiation, a variable that must be kept works inside the kernels' namespace.
#undef GANGLION_KERNEL
#define GANGLION_KERNEL(Name, ...)                     \
  GANGLION_KERNEL_TRAITS(Name, __VA_ARGS__)            \
  [[gnu::used]] static constexpr auto info_of_##Name = \
      instantiate_kernel<Name, std::string_view(__FILE__).find(GANGLION_KERNEL_FOLDER) != std::string_view::npos>();
