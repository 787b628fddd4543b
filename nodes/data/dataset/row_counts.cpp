#include "nodes/data/dataset/row_counts.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/model/upstream.hpp"
#include "nodes/data/dataset/pairing.hpp"

namespace ganglion::nodes {
namespace {

// Noise and queries have no hashes, and no rows that belong to another's. One row fits any.
std::map<std::int64_t, NodeId> datasets_by_samples(const NodeBuilder& builder, int port) {
  std::map<std::int64_t, NodeId> datasets;
  for (const NodeId id : row_origins(builder.model(), builder.node().inputs[port]->source)) {
    const Data* data = data_of(builder.model(), id);
    if (data != nullptr && data->row_hashes.valid() && data->selection.file_rows > 1)
      datasets.emplace(data->selection.samples, id);
  }
  return datasets;
}

}  // namespace

std::string unequal_row_counts(const NodeBuilder& builder, int port, int other_port) {
  if (builder.model().dataset_count < 2) return "";
  const std::map<std::int64_t, NodeId> own = datasets_by_samples(builder, port);
  const std::map<std::int64_t, NodeId> others = datasets_by_samples(builder, other_port);
  if (own.empty() || others.empty()) return "";
  const auto is_in_order = [&](NodeId id) { return !builder.graph().nodes[id].properties.boolean("shuffle"); };
  for (const auto& [count, id] : own) {
    for (const auto& [other_count, other] : others) {
      const bool repeats = std::max(count, other_count) % std::min(count, other_count) == 0;
      if (count == other_count || (repeats && is_in_order(id) && is_in_order(other))) return "";
    }
  }
  const auto name = [&](NodeId id) { return builder.graph().nodes[id].address; };
  return fmt::format("'{}' has {} and '{}' has {}", name(own.begin()->second), counted(own.begin()->first, "sample"),
                     name(others.begin()->second), with_commas(others.begin()->first));
}

}  // namespace ganglion::nodes
