// Launches whose kernels have declared what they compute (see kernels/core/traits.hpp). The compiler's rules are
// written in these terms, so they hold for any kernel that declares the same. None matches a launch with a strided
// operand.
#pragma once

#include <optional>

#include "engine/ir/command.hpp"
#include "kernels/core/attention.hpp"

namespace ganglion {

// target += vector, in every row
struct RowVectorAddition {
  const Operand& vector;
  const Operand& target;
};

// target = max(source, 0)
struct ClampAtZero {
  const Operand& source;
  const Operand& target;
};

// target -= scale × source
struct ScaledSubtraction {
  const Operand& scale;
  const Operand& source;
  const Operand& target;
};

// Each of the planes in a row needs only that plane of the source.
struct PlaneReading {
  const Operand& source;
  int planes;
};

// Of FillsRows, ReducesRows and SumsMiddleAxis.
struct SourceAndTarget {
  const Operand& source;
  const Operand& target;
  Reducer reducer;
};

struct AttentionPass {
  kernels::AttentionShape shape;
  bool is_backward;
};

std::optional<AttentionPass> as_attention(const Command& command);

std::optional<SourceAndTarget> as_row_fill(const Command& command);
std::optional<SourceAndTarget> as_row_reduction(const Command& command);  // unless its reducer is `other`
std::optional<SourceAndTarget> as_middle_sum(const Command& command);

// Whether each launched row keeps to its own equal part of every table.
bool keeps_to_own_parts(const Command& command);

bool delivers_spikes(const Command& command);
bool has_long_elements(const Command& command);

std::optional<RowVectorAddition> as_row_vector_addition(const Command& command);
std::optional<ClampAtZero> as_clamp_at_zero(const Command& command);
std::optional<ScaledSubtraction> as_scaled_subtraction(const Command& command);
std::optional<PlaneReading> as_plane_reading(const Command& command);

// What it sets to zero, or null.
const Operand* cleared_operand(const Command& command);

// What gets a factor times a line in each row, or null.
const Operand* scaled_lines_operand(const Command& command);

}  // namespace ganglion
