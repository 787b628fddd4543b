#include "nodes/losses/metrics.hpp"

#include "nodes/layers/initializers.hpp"
#include "tasks/losses/loss.hpp"

namespace ganglion::nodes {

void add_metric(NodeBuilder& builder, const std::string& name, const Metric& metric) {
  builder.built().measures.metrics.push_back(metric);
  if (builder.ranks() == nullptr) return;
  builder.add_task(
      "forward", Stage::forward,
      tasks::AverageOverRanks{
          .ranks = builder.ranks(),
          .totals = metric.totals,
          .counts = metric.counts ? metric.counts : add_ones(builder, name + "_ones", metric.totals.size()),
          .total = builder.add_block(name + "_total", Role::scratch, {1}),
          .count = builder.add_block(name + "_count", Role::scratch, {1}),
          .average = metric.result});
}

}  // namespace ganglion::nodes
