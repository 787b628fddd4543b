#include "engine/project/shared_groups.hpp"

#include <fmt/core.h>

namespace ganglion {
namespace {

// Empty if it can.
std::string why_group_cannot_share(const Graph& graph, NodeId id) {
  const Node& group = graph.nodes[id];
  const Node& owner = graph.nodes[group.references.at("share")];
  if (owner.is(Nesting::leaf))
    return fmt::format("a group can share only the weights of a group, and '{}' is none", owner.address);
  if (graph.nodes[weights_owner(graph, id)].references.contains("share"))
    return "'share' leads round in a circle, so no group has the weights";
  return "";
}

}  // namespace

void link_shared_groups(Graph& graph, Diagnostics& diagnostics) {
  for (NodeId id = 1; id < std::ssize(graph.nodes); ++id) {
    const Node& group = graph.nodes[id];
    if (!group.is(Nesting::group) || !group.references.contains("share")) continue;
    if (const std::string cause = why_group_cannot_share(graph, id); !cause.empty()) {
      graph.nodes[id].valid = false;
      diagnostics.error(group.properties.line("share"), group.address, cause);
      continue;
    }
    const std::string& owner = graph.nodes[group.references.at("share")].address;
    // A group's nodes follow it.
    for (NodeId inner = id + 1; inner < std::ssize(graph.nodes); ++inner) {
      Node& node = graph.nodes[inner];
      if (!node.address.starts_with(group.address + "/")) break;
      const auto namesake = graph.by_address.find(owner + node.address.substr(group.address.size()));
      if (!node.is(Nesting::leaf) || node.references.contains("follow") || namesake == graph.by_address.end()) continue;
      if (graph.nodes[namesake->second].type == node.type) node.references.emplace("share", namesake->second);
    }
  }
}

}  // namespace ganglion
