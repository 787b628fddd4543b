#include "engine/ir/patterns.hpp"

#include <algorithm>

namespace ganglion {
namespace {

const KernelInfo* kernel_without_strides(const Command& command) {
  const bool fits = command.launch() != nullptr && std::ranges::none_of(command.operands, &Operand::is_strided);
  return fits ? command.launch()->kernel : nullptr;
}

// Null if the view was left empty.
const Operand* operand_at(const Command& command, std::size_t position) {
  const auto found = std::ranges::find(command.operands, position, &Operand::position);
  return found != command.operands.end() ? &*found : nullptr;
}

struct PatternMatch {
  const Operand* source = nullptr;
  const Operand* target = nullptr;
  const Operand* scale = nullptr;
  int planes = 0;
  Reducer reducer = Reducer::other;
  bool matches = false;
};

PatternMatch match_pattern(const Command& command, PatternKind kind) {
  const KernelInfo* kernel = kernel_without_strides(command);
  const Pattern pattern = kernel != nullptr ? kernel->pattern(command.launch()->arguments.data()) : Pattern{};
  if (pattern.kind != kind) return {};
  return {operand_at(command, pattern.source),
          operand_at(command, pattern.target),
          operand_at(command, pattern.scale),
          pattern.planes,
          pattern.reducer,
          true};
}

std::optional<SourceAndTarget> source_and_target(const PatternMatch& parts) {
  if (parts.source == nullptr || parts.target == nullptr) return std::nullopt;
  return SourceAndTarget{*parts.source, *parts.target, parts.reducer};
}

}  // namespace

std::optional<AttentionPass> as_attention(const Command& command) {
  const Launch* launch = command.launch();
  if (launch != nullptr && launch->kernel == &kernel_info<kernels::Attend>())
    return AttentionPass{launch->as<kernels::Attend>().shape, false};
  if (launch != nullptr && launch->kernel == &kernel_info<kernels::AttendBackward>())
    return AttentionPass{launch->as<kernels::AttendBackward>().shape, true};
  return std::nullopt;
}

std::optional<SourceAndTarget> as_row_fill(const Command& command) {
  return source_and_target(match_pattern(command, PatternKind::row_fill));
}

std::optional<SourceAndTarget> as_row_reduction(const Command& command) {
  const PatternMatch parts = match_pattern(command, PatternKind::row_reduction);
  return parts.reducer == Reducer::other ? std::nullopt : source_and_target(parts);
}

std::optional<SourceAndTarget> as_middle_sum(const Command& command) {
  return source_and_target(match_pattern(command, PatternKind::middle_sum));
}

bool delivers_spikes(const Command& command) { return match_pattern(command, PatternKind::spike_delivery).matches; }

bool has_long_elements(const Command& command) { return match_pattern(command, PatternKind::long_elements).matches; }

bool keeps_to_own_parts(const Command& command) {
  return as_middle_sum(command) || match_pattern(command, PatternKind::own_parts).matches;
}

std::optional<RowVectorAddition> as_row_vector_addition(const Command& command) {
  const PatternMatch parts = match_pattern(command, PatternKind::row_vector_addition);
  if (parts.source == nullptr || parts.target == nullptr) return std::nullopt;
  return RowVectorAddition{*parts.source, *parts.target};
}

std::optional<ClampAtZero> as_clamp_at_zero(const Command& command) {
  const PatternMatch parts = match_pattern(command, PatternKind::clamp_at_zero);
  if (parts.source == nullptr || parts.target == nullptr) return std::nullopt;
  return ClampAtZero{*parts.source, *parts.target};
}

std::optional<ScaledSubtraction> as_scaled_subtraction(const Command& command) {
  const PatternMatch parts = match_pattern(command, PatternKind::scaled_subtraction);
  if (parts.scale == nullptr || parts.source == nullptr || parts.target == nullptr) return std::nullopt;
  return ScaledSubtraction{*parts.scale, *parts.source, *parts.target};
}

std::optional<PlaneReading> as_plane_reading(const Command& command) {
  const PatternMatch parts = match_pattern(command, PatternKind::plane_reading);
  if (parts.source == nullptr) return std::nullopt;
  return PlaneReading{*parts.source, parts.planes};
}

const Operand* cleared_operand(const Command& command) { return match_pattern(command, PatternKind::clear).target; }

const Operand* scaled_lines_operand(const Command& command) {
  const KernelInfo* kernel = kernel_without_strides(command);
  return kernel != nullptr && kernel->subtract_on_cpu != nullptr ? operand_at(command, kernel->scaled_lines) : nullptr;
}

}  // namespace ganglion
