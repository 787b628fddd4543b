// The groups that have no optimiser.
#include "engine/model/gradient_paths.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/agents/rollout.hpp"
#include "nodes/groups/following.hpp"
#include "nodes/signals/signal_inputs.hpp"

namespace ganglion::nodes {
namespace {

// A change in only one of two twins, such as an agent's acting and learning networks, is a slip.
void check_twins(const NodeBuilder& builder, const char* key) {
  const Graph& graph = builder.graph();
  const Node& group = builder.node();
  if (!group.references.contains(key)) return;
  const std::string own = group.address + "/";
  const std::string other = graph.nodes[group.references.at(key)].address + "/";
  std::map<std::string, const Node*> twins;
  for (const Node& node : graph.nodes) {
    if (node.valid && node.address.starts_with(other)) twins[node.address.substr(other.size())] = &node;
  }
  for (const Node& node : graph.nodes) {
    const auto twin =
        node.valid && node.address.starts_with(own) ? twins.find(node.address.substr(own.size())) : twins.end();
    if (twin == twins.end() || node.type != twin->second->type || !node.is(Nesting::leaf)) continue;
    const Property* activation = find_named(node.type->properties, "activation");
    if (activation == nullptr || activation->type != PropertyType::choice ||
        node.properties.integer("activation") == twin->second->properties.integer("activation"))
      continue;
    builder.refuse_property(
        key, fmt::format("'{}' has another activation than '{}', whose weights it uses; change both", node.address,
                         twin->second->address));
  }
}

void finish_group(NodeBuilder& builder) {
  for (const char* key : {"share", "follow"}) check_twins(builder, key);
  add_following(builder);
}

}  // namespace

NodeType group() {
  return {.name = "Group",
          .summary = "Organises nodes. It changes neither their order nor their gradients.",
          .nesting = Nesting::group,
          .ports = {{"inputs", "a map from names to sources; the nodes inside the group can use these names as inputs",
                     true}},
          .names_its_inputs = true,
          .allows_open_inputs = true,
          .properties = with_following(
              {{.name = "file",
                .type = PropertyType::path,
                .help = "a YAML file with its nodes, relative to the file that names it; the group's own "
                        "nodes override the file's settings"},
               {.name = "outputs",
                .type = PropertyType::map,
                .help = "a map from names to sources inside it; a wire that names only the group carries the first"},
               {.name = "share",
                .type = PropertyType::node,
                .help = "another group, whose weights the nodes of the same names use"}}),
          .tasks = {{"update", "with follow, moves the copy of the weights"}},
          .build = [](NodeBuilder& /*builder*/) {},
          .finish = finish_group,
          .traits = {.independent_rows = true}};
}

NodeType if_group() {
  return {.name = "If",
          .summary =
              "A group that runs only while its signal is above 0.5. At other times its blocks keep their last values, "
              "which start as zeros.",
          .nesting = Nesting::unit,
          .ports = {{"when", "one value"}},
          .build = [](NodeBuilder& builder) {
            builder.own_control().when = signal_input(builder, 0);
            if (const std::optional<Wire>& signal = builder.node().inputs[0]; signal && signal->block == "full")
              builder.own_control().period = rollout_steps(builder.graph(), signal).value_or(1);
          }};
}

NodeType loop() {
  return {.name = "Loop",
          .summary =
              "A group that runs several times in a step. A Delay in it carries values from one iteration to the next.",
          .nesting = Nesting::unit,
          .properties = {{.name = "iterations",
                          .type = PropertyType::integer,
                          .help = "the number of runs",
                          .required = true,
                          .least = 1}},
          .build =
              [](NodeBuilder& builder) {
                builder.own_control().iterations = builder.properties().integer("iterations");
                if (should_unroll(builder.model(), builder.id())) builder.own_control().unrolling.emplace();
              },
          .traits = {.iterates = true}};
}

}  // namespace ganglion::nodes
