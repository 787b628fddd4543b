#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "formats/arrays/array.hpp"
#include "kernels/core/views.hpp"

namespace ganglion {

using BlockId = int;

enum class Role {
  output,    // computed at every step, for wires and observers
  weight,    // what a model has learned
  state,     // whatever else is carried from step to step
  constant,  // set by the project, so never saved
  delta,     // a gradient, cleared before it is summed
  scratch,
};

enum class RowKind {
  vector,  // along the last axis, such as a time step
  image,   // [channels, height, width] for each index of the first axis
};

// What a shape is taken for unless a node says otherwise.
inline RowKind usual_row_kind(const Shape& shape) { return shape.size() >= 4 ? RowKind::image : RowKind::vector; }

// Bounds on the known values of a block, where a source can tell them before the run.
struct ValueRange {
  float least;
  float most;
  bool whole;

  bool holds_indices(int count) const { return whole && least >= 0 && most < static_cast<float>(count); }
  std::string text() const {
    return fmt::format("{}run from {} to {}", whole ? "" : "hold fractions and ", least, most);
  }
};

// Indices are kept as floats.
constexpr int largest_exact_index = 1 << 24;

// Kernels index with 32-bit integers, and need room to round up to whole thread blocks.
constexpr std::int64_t largest_block = 2'000'000'000;

// Gives a block of a checkpoint by its address, and throws an InputError if there is none.
using SavedBlocks = std::function<const Array&(const std::string& address)>;

struct Block {
  std::string address;
  Role role = Role::output;
  ElementType type = ElementType::f32;
  Shape shape;
  std::optional<RowKind> row_kind;                        // if it is not the usual one for its shape
  std::function<std::shared_ptr<const Array>()> initial;  // zeros if empty
  std::optional<ValueRange> range;
  bool on_demand = false;      // an output that is computed only if it is wired or asked for by name
  bool gives_meaning = false;  // a constant without which the weights make no sense, so checkpoints are held to it
  bool may_hold_nan = false;   // as a mark for a missing value
  bool stops_at_nan = false;   // state in which a NaN or an infinity means that the run has blown up
  bool is_wiring = false;      // a constant that the plan builds on, such as connections; a setup may change its size
  bool is_picture = false;     // of a world, one for each copy
  bool is_all_ones = false;    // so a product with it is a sum
  BlockId summary = -1;  // a working block in which kernels note things about this one; a write by the host zeroes it
  std::optional<SharedArray> table;  // in place of `initial`, for data that may be too large to copy
  std::shared_ptr<const std::vector<std::string>> classes;  // that its values are the indices of
  // For state that a checkpoint of format 1 lacks, or holds in another form: its values, from what that does hold.
  std::function<Array(const SavedBlocks&)> from_format_1;

  std::int64_t size() const { return element_count(shape); }
  std::size_t bytes() const { return size() * element_size(type); }
  bool holds_images() const { return row_kind.value_or(usual_row_kind(shape)) == RowKind::image; }
  bool is_carried() const { return role == Role::weight || role == Role::state; }
  bool can_be_wired() const {
    return type == ElementType::f32 && role != Role::delta && role != Role::scratch && !is_wiring &&
           size() <= largest_block;
  }
};

// What a task holds of a block. It converts to any of a kernel's views, and an empty one to a null view.
class BlockRef {
 public:
  BlockRef() = default;
  BlockRef(BlockId id, const Block& block)
      : id_(id), type_(block.type), shape_(block.shape), holds_images_(block.holds_images()) {}

  explicit operator bool() const { return id_ >= 0; }
  BlockId id() const { return id_; }
  ElementType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int length(int axis) const { return static_cast<int>(shape_.at(axis < 0 ? axis + rank() : axis)); }
  int size() const { return static_cast<int>(element_count(shape_)); }

  bool holds_images() const { return holds_images_; }
  int channel_axis() const { return holds_images_ ? 1 : rank() - 1; }  // or that of a vector's features

  // A row is a vector, a time step or a whole image.
  int columns() const { return holds_images_ ? size() / length(0) : length(-1); }
  int rows() const { return size() / columns(); }

  int offset() const { return offset_; }
  BlockRef from_column(int column) const {
    BlockRef part = *this;
    part.offset_ = column;
    return part;
  }

  BlockRef reshaped(const Shape& shape) const {
    BlockRef same = *this;
    same.shape_ = shape;
    same.holds_images_ = usual_row_kind(shape) == RowKind::image;
    return same;
  }

  bool is_timed() const { return timed_; }

  // In Commands::repeat, the current time step's part of each row.
  BlockRef now() const {
    BlockRef part = *this;
    part.timed_ = true;
    return part;
  }

  // Until an executor binds the view, its pointer holds the block's number, its stride the first column, and
  // `overwrite` whether it is timed. Commands::launch checks the type of its values.
  template <class T, kernels::Access How, kernels::Reach Where>
  operator kernels::View<T, How, Where>() const {  // NOLINT(google-explicit-constructor)
    return {std::bit_cast<T*>(static_cast<std::intptr_t>(id_) + 1), offset_, 1, timed_};
  }

 private:
  BlockId id_ = -1;
  ElementType type_ = ElementType::f32;
  Shape shape_;
  bool holds_images_ = false;
  int offset_ = 0;
  bool timed_ = false;
};

}  // namespace ganglion
