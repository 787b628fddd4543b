// What a command does to one block, and to which of its values.
#pragma once

#include <cstddef>
#include <string_view>

#include "engine/ir/kernel_info.hpp"
#include "engine/ir/strided_layout.hpp"
#include "engine/model/block.hpp"

namespace ganglion {

// Within each run of `period` values of a block, a value is taken from `shift` places further on, wrapping around.
struct Rotation {
  int period = 1;
  int shift = 0;

  bool operator==(const Rotation&) const = default;
};

struct Operand {
  std::string_view name;  // a kernel's field, or its part in a product or a convolution; the text is static
  BlockId block = -1;
  ElementType type = ElementType::f32;
  Access access = Access::read;
  Reach reach = Reach::anywhere;

  // Of a launch's own elements or rows, or of a row that all share: [rows, columns]. Of a product: [batch..., rows,
  // columns]. Where the command promises nothing, all of the block from the offset on.
  StridedLayout layout;

  // The kernel's view is of its own element, but that does not lie in the block's row of the same number. So the reach
  // is `anywhere`, and the executor finds each element by the layout: the last axis is the launch's columns, and the
  // others together are its rows.
  bool is_strided = false;
  Rotation rotation{};  // after the layout; only a resident plan has any

  bool covers_block = false;  // the command touches every value
  bool timed = false;         // it moves on by `width` values with each turn of the Repeat around it
  int width = 0;              // of the row that it lies in, or with `timed` of one time step of that row
  std::size_t position = 0;   // of its view among a kernel's arguments

  int offset() const { return layout.offset; }
  int stride() const { return is_strided ? layout.axis(-2).stride : layout.row_stride(); }

  // Whether no view can point at it, so that an executor that keeps the kernel's own indexing has to copy it.
  bool needs_gather() const { return is_strided && !layout.has_rows(); }

  bool reads() const { return access != Access::write; }
  bool writes() const { return access != Access::read; }
  bool replaces_block() const { return access == Access::write && covers_block; }

  bool operator==(const Operand&) const = default;
};

}  // namespace ganglion
