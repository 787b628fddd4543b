#include "engine/model/row_origins.hpp"

namespace ganglion {

std::set<NodeId> row_origins(const Model& model, NodeId node) {
  std::set<NodeId> origins;
  std::set<NodeId> seen{node};
  for (std::vector<NodeId> open{node}; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    if (model.nodes[id].source) origins.insert(id);
    for (const std::optional<Wire>& wire : model.graph.nodes[id].inputs) {
      const Block* block =
          wire ? model.find_block(model.graph.nodes[wire->source].address + "." + wire->block) : nullptr;
      if (block != nullptr && block->role != Role::weight && block->role != Role::constant &&
          seen.insert(wire->source).second)
        open.push_back(wire->source);
    }
  }
  return origins;
}

}  // namespace ganglion
