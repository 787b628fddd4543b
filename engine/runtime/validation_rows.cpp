#include "engine/runtime/validation_rows.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "engine/model/upstream.hpp"

namespace ganglion {
namespace {

// A source without validation rows would give its test rows.
void require_no_test_rows_beside(const Model& model, NodeId loss) {
  const std::set<NodeId> origins = row_origins(model, loss);
  const auto validates = [&](NodeId id) { return has_validation_rows(model.nodes[id]); };
  if (std::ranges::none_of(origins, validates)) return;
  for (const NodeId id : origins) {
    if (!validates(id) && model.nodes[id].source->test_rows > 0)
      refuse("cannot validate '{}': it also takes rows from '{}', which has no 'validation'",
             model.graph.nodes[loss].address, model.graph.nodes[id].address);
  }
}

}  // namespace

Model with_validation_rows(const Model& model) {
  if (std::ranges::none_of(model.nodes, has_validation_rows))
    refuse("cannot validate: no Dataset or Text has validation rows; give one a share, as in 'validation: 0.1'");
  Model changed = model;
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    if (!model.nodes[id].measures.metrics.empty()) require_no_test_rows_beside(model, id);
    BuiltNode& node = changed.nodes[id];
    if (!node.source) continue;
    const ValidationRows rows = node.source->validation.value_or(ValidationRows{});
    node.source->test_rows = rows.count;
    node.source->row_hashes = rows.row_hashes;
    node.source->why_no_test_rows = " for validation";
    if (rows.next_batch) std::ranges::find(node.tasks, "next_batch", &Task::name)->execute = rows.next_batch;
  }
  return changed;
}

}  // namespace ganglion
