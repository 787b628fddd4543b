// The scores that suit what a loss predicts. They are computed on the host during an evaluation, and equal those of
// scikit-learn.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

class TaskMetrics {
 public:
  virtual ~TaskMetrics() = default;

  virtual std::vector<std::string> names() const = 0;

  // The first rows of a batch. A row of targets is as wide as one of predictions, or holds a class index.
  virtual void add(std::span<const float> predictions, std::span<const float> targets, std::size_t rows) = 0;

  // In the order of the names. NaN where the rows do not define one.
  virtual std::vector<double> values(Memory& memory) = 0;
};

// Null if none suit the loss. `source` gives its rows.
std::shared_ptr<TaskMetrics> task_metrics_of(const Model& model, NodeId loss, NodeId source);

// Whether the loss is a cross entropy over symbols that follow each other.
bool has_perplexity(const Model& model, NodeId loss, NodeId source);

// These go by the name after the dot. A task's metric is no block, so only an evaluation has it.
bool is_task_metric(const std::string& address);
bool is_more_better(const std::string& address);

}  // namespace ganglion
