#include "engine/project/order.hpp"

#include <algorithm>
#include <optional>
#include <queue>

#include <fmt/format.h>

namespace ganglion {
namespace {

// The node and the units around it, outermost first.
std::vector<NodeId> lineage(const Graph& graph, NodeId id) {
  std::vector<NodeId> line;
  for (; id != root_node; id = graph.nodes[id].unit) line.push_back(id);
  std::ranges::reverse(line);
  return line;
}

// A wire orders the two members, of the innermost unit that holds both of its ends, in which those ends lie.
void add_dependency(const Graph& graph, NodeId producer, NodeId consumer, Order& order) {
  const std::vector<NodeId> from = lineage(graph, producer);
  const std::vector<NodeId> to = lineage(graph, consumer);
  const auto [source, sink] = std::ranges::mismatch(from, to);
  const bool in_own_unit = sink == to.end() ? producer == consumer : *sink == consumer;
  if (in_own_unit && graph.nodes[consumer].runs_ahead()) return;
  if (sink == to.end()) {
    order.sources[consumer].push_back(consumer);
  } else if (source != from.end()) {
    order.sources[*sink].push_back(*source);
  }
}

void report_cycles(const Graph& graph, const Order& order, const std::vector<int>& waiting, Diagnostics& diagnostics) {
  std::vector<NodeId> seen_from(graph.nodes.size(), root_node);
  for (NodeId start = 1; start < std::ssize(graph.nodes); ++start) {
    if (waiting[start] == 0) continue;
    std::vector<NodeId> path;
    NodeId id = start;
    for (; seen_from[id] == root_node;
         id = *std::ranges::find_if(order.sources[id], [&](NodeId s) { return waiting[s] > 0; })) {
      seen_from[id] = start;
      path.push_back(id);
    }
    if (seen_from[id] != start) continue;

    std::vector<std::string> names{graph.nodes[id].address};
    std::string units;
    std::string mend;
    bool may_be_false = false;
    for (auto member = path.rbegin(); names.size() == 1 || names.back() != names.front(); ++member) {
      const Node& node = graph.nodes[*member];
      names.push_back(node.address);
      if (node.is(Nesting::unit)) units += fmt::format(" The {} '{}' runs as one unit.", node.type->name, node.address);
      if (node.type == nullptr || !node.type->runs_ahead) continue;
      // Its own error has been reported, and hides whether it would close the cycle.
      may_be_false = may_be_false || !node.valid;
      if (!node.type->traits.is_world) {
        mend = fmt::format("Give '{}' a 'shape', which the cycle hides", node.address);
      } else if (mend.empty()) {
        mend = fmt::format("Give '{}' the number of its 'copies', so that it applies each action in the next step",
                           node.address);
      }
    }
    if (may_be_false) continue;
    if (mend.empty()) {
      mend = fmt::format("A Delay on the wire from '{}' to '{}'{} would mend it", names[names.size() - 2], names.back(),
                         units.empty() ? "" : ", outside the unit,");
    }
    diagnostics.error(graph.nodes[id].line, graph.nodes[id].address,
                      fmt::format("the wires form a cycle: {}.{} {}.", fmt::join(names, " -> "), units, mend));
  }
}

}  // namespace

Order order_nodes(const Graph& graph, Diagnostics& diagnostics) {
  const auto count = static_cast<NodeId>(graph.nodes.size());
  Order order{std::vector<std::vector<NodeId>>(count), std::vector<std::vector<NodeId>>(count)};
  for (NodeId id = 1; id < count; ++id) {
    // A plain group's inputs are only names for its nodes to use.
    if (graph.nodes[id].is(Nesting::group)) continue;
    for (const std::optional<Wire>& wire : graph.nodes[id].inputs) {
      if (wire) add_dependency(graph, wire->source, id, order);
    }
  }

  const auto later = [&](NodeId a, NodeId b) { return graph.nodes[a].address > graph.nodes[b].address; };
  std::priority_queue<NodeId, std::vector<NodeId>, decltype(later)> ready(later);
  std::vector<std::vector<NodeId>> sinks(count);
  std::vector<int> waiting(count);
  for (NodeId id = 1; id < count; ++id) {
    for (const NodeId source : order.sources[id]) sinks[source].push_back(id);
    waiting[id] = static_cast<int>(order.sources[id].size());
    if (waiting[id] == 0) ready.push(id);
  }
  while (!ready.empty()) {
    const NodeId id = ready.top();
    ready.pop();
    order.members[graph.nodes[id].unit].push_back(id);
    for (const NodeId sink : sinks[id]) {
      if (--waiting[sink] == 0) ready.push(sink);
    }
  }
  report_cycles(graph, order, waiting, diagnostics);
  return order;
}

}  // namespace ganglion
