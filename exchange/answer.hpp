// A block as a prediction or an export gives it. A loss's prediction comes in the units of its targets.
#pragma once

#include "engine/runtime/simulation.hpp"
#include "exchange/dependencies.hpp"

namespace ganglion::exchange {

struct Answer {
  BlockId block;
  std::optional<PredictionAndTarget> predicts;  // of the loss that predicts it

  // The Dataset whose targets it foretells, if any, and the place of each of its values in a sample of those.
  std::string dataset;
  std::vector<std::int64_t> places;
  bool is_standardized = false;
};

// Throws an InputError if it is standardized in a way that cannot be undone.
Answer answer_at(const Model& model, BlockId block);

// The prediction of each loss, in running order.
std::vector<BlockId> predictions_of(const Model& model);

// The outputs of the nodes `result`, `result_2` and so on: those at the top, or else those of a group.
std::vector<BlockId> results_of(const Model& model);

// With the statistics that scale them back.
Dependencies dependencies_of(const Model& model, const std::vector<Answer>& answers);

// For each value of a sample of a standardized answer.
struct TargetScaling {
  std::vector<float> mean;
  std::vector<float> deviation;
  std::vector<float> remainder;  // what the mean lacks as a float; usually empty
};

TargetScaling scaling_of(const Answer& answer, Simulation& simulation);

}  // namespace ganglion::exchange
