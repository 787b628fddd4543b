#include "engine/model/node_patterns.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {

bool may_learn(const Node& node) {
  return node.is(Nesting::leaf) && !node.references.contains("share") && !node.references.contains("follow") &&
         std::ranges::any_of(node.type->tasks, is_learning_task, &Described::name);
}

bool pattern_picks(const Graph& graph, NodeId network, const std::string& pattern, NodeId id) {
  const std::string prefix = graph.nodes[network].address + "/";
  if (!graph.nodes[id].address.starts_with(prefix)) return false;
  const std::string inner = pattern.starts_with(prefix) ? pattern.substr(prefix.size()) : pattern;
  for (; id != network; id = graph.nodes[id].parent) {
    const std::string name = graph.nodes[id].address.substr(prefix.size());
    if (name == inner || name == pattern || fnmatch(inner.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

void require_pattern_picks(const Graph& graph, NodeId network, const std::string& property,
                           const std::string& pattern) {
  const std::string prefix = graph.nodes[network].address + "/";
  std::vector<std::string> names;
  for (NodeId id = 1; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (!node.address.starts_with(prefix) || (node.is(Nesting::leaf) && !may_learn(node))) continue;
    if (may_learn(node) && pattern_picks(graph, network, pattern, id)) return;
    names.push_back(node.address.substr(prefix.size()));
  }
  std::erase(names, pattern);
  throw LineError(
      graph.nodes[network].properties.line(property),
      fmt::format("'{}' in '{}' fits no node with weights of its own.{}", pattern, property, suggest(pattern, names)));
}

bool is_frozen_by_network(const Graph& graph, NodeId id) {
  if (!may_learn(graph.nodes[id])) return false;
  for (NodeId unit = graph.nodes[id].unit; unit != root_node; unit = graph.nodes[unit].unit) {
    const Properties& properties = graph.nodes[unit].properties;
    const auto lists_it = [&](const char* property) {
      return properties.has(property) && std::ranges::any_of(properties.names(property), [&](const std::string& each) {
               return pattern_picks(graph, unit, each, id);
             });
    };
    if ((properties.has("freeze") ? lists_it("freeze") : properties.has("train")) && !lists_it("train")) return true;
  }
  return false;
}

void freeze_picked_nodes(Graph& graph) {
  for (NodeId id = 1; id < std::ssize(graph.nodes); ++id) {
    if (!is_frozen_by_network(graph, id)) continue;
    for (const Described& task : graph.nodes[id].type->tasks) {
      if (is_learning_task(task.name)) graph.nodes[id].tasks_off.insert(task.name);
    }
  }
}

}  // namespace ganglion
