#include "engine/runtime/validation_rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "engine/model/upstream.hpp"

namespace ganglion {
namespace {

// A source without validation rows would give its test rows.
void require_no_test_rows_beside(const Model& model, NodeId loss) {
  const std::set<NodeId> origins = row_origins(model, loss);
  const auto validates = [&](NodeId id) { return validated_batch_of(model.nodes[id]) != nullptr; };
  if (std::ranges::none_of(origins, validates)) return;
  for (const NodeId id : origins) {
    if (!validates(id) && model.nodes[id].source->test_rows > 0)
      refuse("cannot validate '{}': it also takes rows from '{}', which has no 'validation'",
             model.graph.nodes[loss].address, model.graph.nodes[id].address);
  }
}

}  // namespace

const ValidatedBatch* validated_batch_of(const BuiltNode& node) {
  for (const Task& task : node.tasks) {
    if (const auto* batch = task.execute.target<ValidatedBatch>()) return batch;
  }
  return nullptr;
}

Model with_validation_rows(const Model& model) {
  if (std::ranges::none_of(model.nodes, validated_batch_of))
    refuse("cannot validate: no Dataset or Text has validation rows; give one a share, as in 'validation: 0.1'");
  Model changed = model;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    if (!model.nodes[id].measures.metrics.empty()) require_no_test_rows_beside(model, id);
    BuiltNode& node = changed.nodes[id];
    if (!node.source) continue;
    const ValidatedBatch* batch = validated_batch_of(model.nodes[id]);
    node.source->test_rows = batch != nullptr ? batch->rows : 0;
    node.source->row_hashes = batch != nullptr ? batch->row_hashes : nullptr;
    node.source->why_no_test_rows = " for validation";
    for (Task& task : node.tasks) {
      if (task.execute.target<ValidatedBatch>() != nullptr) task.execute = batch->on_validation_rows;
    }
  }
  return changed;
}

}  // namespace ganglion
