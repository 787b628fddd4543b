// The groups that have no optimiser.
#include "engine/model/gradient_paths.hpp"
#include "engine/model/node_builder.hpp"
#include "nodes/agents/rollout.hpp"
#include "nodes/groups/following.hpp"
#include "nodes/signals/signal_inputs.hpp"

namespace ganglion::nodes {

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
          .finish = add_following,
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
