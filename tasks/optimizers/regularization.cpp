#include "tasks/optimizers/regularization.hpp"

#include <algorithm>
#include <array>

#include "kernels/math/sums.hpp"
#include "kernels/optimizers/regularization.hpp"

namespace ganglion::tasks {

void NormPart::execute(Commands& commands) const {
  if (row_squares) commands.launch(kernels::SumSquares{.input = gradient, .total = row_squares}, gradient);
}

void Regularization::measure(Commands& commands, std::span<const NormPart> parts) const {
  using kernels::AddToNorm;
  if (parts.empty()) return;
  for (std::size_t first = 0; first < parts.size(); first += AddToNorm::most_parts) {
    std::array<BlockRef, AddToNorm::most_parts> rows;
    std::array<AddToNorm::Part, AddToNorm::most_parts> kinds{};
    for (std::size_t i = 0; i < rows.size() && first + i < parts.size(); ++i) {
      const NormPart& part = parts[first + i];
      rows.at(i) = part.row_squares ? part.row_squares : part.gradient;
      kinds.at(i) = {rows.at(i).size(), part.row_squares ? 1 : 0};
    }
    commands.launch(AddToNorm{rows[0],
                              rows[1],
                              rows[2],
                              rows[3],
                              rows[4],
                              rows[5],
                              squared_norm,
                              {kinds[0], kinds[1], kinds[2], kinds[3], kinds[4], kinds[5]}},
                    1, std::ranges::max(kinds, {}, &AddToNorm::Part::length).length);
  }
  commands.launch(kernels::FindClipFactor{squared_norm, clip_factor, clip_norm}, 1, 1);
}

void Regularization::apply(Commands& commands, const Flow& weight, bool is_penalized) const {
  const auto launch = [&](const auto& kernel) { commands.launch(kernel, weight.value); };
  const BlockRef& gradient = weight.delta;
  if (clip_norm > 0) launch(kernels::ClipNorm{.factor = clip_factor, .gradient = gradient});
  if (clip_value > 0) launch(kernels::ClipValue{.gradient = gradient, .limit = clip_value});
  if (is_penalized && (l1 > 0 || l2 > 0))
    launch(kernels::Penalize{.weight = weight.value, .gradient = gradient, .l1 = l1, .l2 = l2});
}

}  // namespace ganglion::tasks
