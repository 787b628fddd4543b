// What the engine knows of a kernel once its type is erased.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "kernels/core/views.hpp"

namespace ganglion {

using kernels::Access;
using kernels::Reach;

// Every view has this layout.
using AnyView = kernels::View<std::byte, Access::update, Reach::anywhere>;

struct Field {
  std::size_t position;
  bool is_view;  // else a 32-bit value
  Access access;
  Reach reach;
};

// Part of a launch. Row kernels always get whole rows.
struct Region {
  int first_row;
  int end_row;
  int first_column;
  int end_column;
};

// What can be done in a kernel's place as a product is finished. The operands are the bias and the sums; the sums and
// the result; or the rate, the gradient and the weights.
enum class Epilogue { none, bias, rectifier, descent };

struct Descent {
  const float* rate;
  float* weights;
  std::ptrdiff_t stride;
};

struct KernelInfo {
  std::string_view name;
  bool by_row;
  std::vector<Field> fields;
  void (*run_on_cpu)(const std::byte* arguments, Region region);
  Epilogue (*epilogue)(const std::byte* arguments);
  // Of a pooling kernel the planes in a row, each of which needs only that plane of the first block. Else 0.
  int (*pooled_planes)(const std::byte* arguments);
  // Null unless the kernel has `lines_from`. A Descent follows its arguments, and takes its result.
  void (*descend_on_cpu)(const std::byte* arguments, Region region);
};

// kernel_reflection.hpp defines it. Only plug-ins and the files that the build writes for kernels include that.
template <class Kernel>
const KernelInfo& kernel_info();

}  // namespace ganglion
