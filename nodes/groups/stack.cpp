// Its copies are made while the project is read, in engine/project/stacks.cpp.
#include "engine/model/node_builder.hpp"

namespace ganglion::nodes {
namespace {

// A body that reads the stack's source by its own name would make copies side by side, of which only the last counts.
void require_chained_copies(NodeBuilder& builder) {
  const Graph& graph = builder.graph();
  const auto second = graph.by_address.find(builder.node().address + "/2");
  if (second == graph.by_address.end() || !graph.nodes[second->second].valid) return;
  const auto is_chained = [&](const std::optional<Wire>& wire) { return wire && wire->through == second->second; };
  // A group's nodes follow it.
  for (NodeId id = second->second + 1; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (!node.address.starts_with(second->first + "/")) break;
    if (!node.valid || std::ranges::any_of(node.inputs, is_chained)) return;
  }
  builder.refuse_input(0, fmt::format("no node in it reads '{}', so the copies would not follow each other",
                                      builder.node().input_names.at(0)));
}

}  // namespace

NodeType stack() {
  return {.name = "Stack",
          .summary = "Repeats its nodes, one copy after another. Each copy has weights of its own.",
          .nesting = Nesting::group,
          .ports = {{"inputs",
                     "a map from names to sources; the first runs through the copies, and the others reach each copy "
                     "as they are",
                     true}},
          .names_its_inputs = true,
          .allows_open_inputs = true,
          .properties = {{.name = "count",
                          .type = PropertyType::integer,
                          .help = "the number of copies",
                          .required = true,
                          .least = 1},
                         {.name = "outputs",
                          .type = PropertyType::map,
                          .help = "a map from names to sources inside it, of which the first goes on to the next copy; "
                                  "by default that is the last node"}},
          .build = [](NodeBuilder& /*builder*/) {},
          .finish = require_chained_copies,
          .traits = {.independent_rows = true}};
}

}  // namespace ganglion::nodes
