#include "engine/compiler/passes/band_fusion.hpp"

#include <algorithm>

#include "engine/compiler/bands.hpp"

namespace ganglion {

// A convolution's tile does not span whole rows.
bool fit_in_one_band(std::span<const Command* const> commands) {
  const auto convolutions =
      std::ranges::count_if(commands, [](const Command* each) { return each->convolve() != nullptr; });
  return convolutions <= 1 && std::ranges::all_of(commands, [&](const Command* each) {
           return each->rows == commands[0]->rows && each->columns == commands[0]->columns &&
                  (convolutions == 0 || each->launch() == nullptr || each->is_by_element());
         });
}

bool owns_whole_columns(std::span<const Command* const> commands) {
  return std::ranges::any_of(commands, [](const Command* each) { return sums_whole_columns(*each); });
}

bool keeps_to_columns(const Command& command, const Operand& operand, int rows, int columns) {
  if (command.band_sum() != nullptr) return command.rows == rows && command.columns == columns;
  if (command.launch() == nullptr || operand.offset() != 0) return false;
  // A row kernel with a row for each column finishes its sums.
  if (!command.is_by_element()) {
    return command.rows == columns && command.columns == 1 && operand.reach == Reach::own &&
           operand.width <= kernels::moment_count;
  }
  return command.rows == rows && command.columns == columns && operand.width == columns &&
         (operand.reach == Reach::own || operand.reach == Reach::column);
}

}  // namespace ganglion
