#include "tasks/losses/loss.hpp"

#include "kernels/losses/accuracy.hpp"
#include "kernels/math/sums.hpp"

namespace ganglion::tasks {

void LossForward::execute(Commands& commands) const {
  commands.launch(
      kernels::RowLoss{.input = input, .target = target, .loss = row_losses, .kind = term, .threshold = threshold},
      input);
  if (known_rows) commands.launch(kernels::KnownRows{.target = target, .known = known_rows}, input);
  commands.launch(kernels::Average{.totals = row_losses, .counts = known_rows, .average = value}, 1, row_losses.size());
}

void LossBackward::execute(Commands& commands) const {
  const float scale =
      commands.batch_share() / static_cast<float>(input.value.rows()) / static_cast<float>(commands.window());
  if (input.delta) {
    commands.launch(kernels::LossInputDelta{input.value, target.value, input.delta, term, threshold, scale},
                    input.value);
  }
  if (target.delta) {
    commands.launch(kernels::LossTargetDelta{input.value, target.value, target.delta, term, threshold, scale},
                    input.value);
  }
}

void MaskedLossBackward::execute(Commands& commands) const {
  const auto& [term, threshold, input, target] = loss;
  commands.launch(kernels::KnownRows{.target = target.value, .known = known_rows}, input.value);
  if (ranks != nullptr) {
    commands.clear(count);
    commands.launch(kernels::AddSum{.input = known_rows, .total = count}, 1, known_rows.size());
    commands.sum_over_ranks(*ranks, {count});
  }
  const BlockRef& counts = ranks != nullptr ? count : known_rows;
  commands.launch(kernels::RowWeight{counts, row_weight, static_cast<float>(commands.window())}, 1, counts.size());
  if (input.delta) {
    commands.launch(kernels::MaskedInputDelta{input.value, target.value, row_weight, input.delta, term, threshold},
                    input.value);
  }
  if (target.delta) {
    commands.launch(kernels::MaskedTargetDelta{input.value, target.value, row_weight, target.delta, term, threshold},
                    input.value);
  }
}

void AverageOverRanks::execute(Commands& commands) const {
  for (const auto& [parts, sum] : {std::pair{totals, total}, std::pair{counts, count}}) {
    commands.clear(sum);
    commands.launch(kernels::AddSum{.input = parts, .total = sum}, 1, parts.size());
  }
  commands.sum_over_ranks(*ranks, {total, count});
  commands.launch(kernels::Average{.totals = total, .counts = count, .average = average}, 1, 1);
}

void MeasureAccuracy::execute(Commands& commands) const {
  if (by_class) {
    commands.launch(kernels::ClassHits{.input = input, .target = target, .hits = hits, .questions = questions}, input);
  } else {
    commands.launch(
        kernels::BinaryHits{
            .input = input, .target = target, .hits = hits, .questions = questions, .boundary = boundary},
        input);
  }
  commands.launch(kernels::Average{.totals = hits, .counts = questions, .average = accuracy}, 1, hits.size());
}

}  // namespace ganglion::tasks
