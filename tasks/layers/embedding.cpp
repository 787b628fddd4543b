#include "tasks/layers/embedding.hpp"

#include <algorithm>
#include <bit>

#include "kernels/layers/embedding.hpp"

namespace ganglion::tasks {

bool Embedding::needs_lists(int symbols, int uses) {
  constexpr int few_symbols = 256;  // which all search a large batch at once, sooner than it is linked
  return symbols > std::min(uses, few_symbols);
}

void Embedding::forward(Commands& commands) const {
  commands.launch(
      kernels::LookUp{
          .index = indices, .table = weights.value, .output = output.value, .symbols = weights.value.length(0)},
      indices.size(), weights.value.length(1));
}

void Embedding::backward(Commands& commands) const {
  const int uses = indices.size();
  if (!first_use)
    return commands.launch(kernels::LookUpBackward{indices, output.delta, weights.delta, uses}, weights.value);
  // More rows shorten a GPU's wait for memory, and each reads all indices.
  constexpr int uses_of_a_row = 64;
  constexpr int most_rows = 16;
  const auto rows = static_cast<int>(std::bit_floor<unsigned>(std::clamp(uses / uses_of_a_row, 1, most_rows)));
  commands.launch(kernels::LinkUses{indices, first_use, next_use, weights.value.length(0), uses, rows}, rows, 1);
  commands.launch(kernels::LookUpBackwardLinked{indices, first_use, next_use, output.delta, weights.delta, uses},
                  weights.value);
}

void Embedding::descend(Commands& commands, const BlockRef& rate, const BlockRef& gradients) const {
  commands.launch(kernels::DescendUsedRows{.indices = indices,
                                           .first = first_use,
                                           .next = next_use,
                                           .output_delta = output.delta,
                                           .rate = rate,
                                           .gradient = gradients,
                                           .table = weights.value,
                                           .symbols = weights.value.length(0),
                                           .uses = indices.size()},
                  indices.size(), weights.value.length(1));
}

}  // namespace ganglion::tasks
