#include "engine/model/upstream.hpp"

#include <utility>

namespace ganglion {
namespace {

// `add_sources(node, open)` appends the nodes to go on to.
template <class AddSources>
std::set<NodeId> reach_from(const Graph& graph, std::vector<NodeId> open, AddSources add_sources) {
  std::set<NodeId> reached;
  while (!open.empty()) {
    const NodeId id = open.back();
    open.pop_back();
    if (reached.insert(id).second) add_sources(graph.nodes[id], open);
  }
  return reached;
}

}  // namespace

std::set<NodeId> upstream_of(const Graph& graph, std::vector<NodeId> ends) {
  return reach_from(graph, std::move(ends), [](const Node& node, std::vector<NodeId>& open) {
    for (const std::optional<Wire>& wire : node.inputs) {
      if (wire) open.push_back(wire->source);
    }
    for (const auto& [property, owner] : node.references) open.push_back(owner);
  });
}

std::set<NodeId> row_origins(const Model& model, NodeId node) {
  std::set<NodeId> origins = reach_from(model.graph, {node}, [&](const Node& each, std::vector<NodeId>& open) {
    for (const std::optional<Wire>& wire : each.inputs) {
      const Block* block =
          wire ? model.find_block(model.graph.nodes[wire->source].address + "." + wire->block) : nullptr;
      if (block != nullptr && block->role != Role::weight && block->role != Role::constant)
        open.push_back(wire->source);
    }
  });
  std::erase_if(origins, [&](NodeId id) { return !model.nodes[id].source; });
  return origins;
}

}  // namespace ganglion
