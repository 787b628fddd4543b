#include "nodes/agents/rollout.hpp"

#include "kernels/agents/rollout.hpp"
#include "nodes/agents/world_inputs.hpp"
#include "nodes/worlds/world_interface.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_rollout(NodeBuilder& builder) {
  if (builder.input_count() == 0) refuse("it needs inputs to keep, as in {{observation: world, reward: world.reward}}");
  const int steps = builder.properties().integer("steps");
  if (const std::optional<std::int64_t> length = builder.graph().steps; length > 0 && length <= steps)
    builder.warn_property("steps", "a rollout is not over within the project's 'steps', so nothing learns from it");
  const BlockRef full = builder.add_block("full", Role::output, {1, 1});
  const BlockRef slot = builder.add_block("slot", Role::state, {1}, ElementType::i32);
  builder.add_task("store", Stage::forward, [=](Commands& commands) {
    if (commands.mode() == Mode::evaluation) return commands.clear(full);
    commands.launch(kernels::NextSlot{slot, full, steps}, 1, 1);
  });
  const int copies = builder.input(0).length(0);
  for (int port = 0; port < builder.input_count(); ++port) {
    const BlockRef input = builder.gradientless_input(port);
    if (input.length(0) != copies) {
      builder.refuse_input(port, fmt::format("'{}' has {} rows, and the first input {}",
                                             builder.node().input_names[port], input.length(0), copies));
    }
    Shape shape = input.rank() > 1 ? input.shape() : Shape{copies, 1};
    shape[0] *= steps + std::int64_t{1};
    const BlockRef slots = add_rows_of(builder, port, Role::state, shape);
    if (!slots) continue;
    const int width = input.size() / copies;
    const kernels::StoreInSlot store{input, slot, slots, steps, copies, width};
    builder.add_task("store", Stage::forward, tasks::unless_evaluating(tasks::launch(store, copies, width)));
  }
}

}  // namespace

std::optional<int> rollout_steps(const Graph& graph, const std::optional<Wire>& wire) {
  if (!wire || graph.nodes[wire->source].type->name != "Rollout") return std::nullopt;
  return graph.nodes[wire->source].properties.integer("steps");
}

BlockRef add_rows_of(NodeBuilder& builder, int port, Role role, const Shape& shape) {
  const std::string& name = builder.node().input_names[port];
  const BlockRef input = builder.input(port);
  if (const std::optional<float> value = fixed_value(builder.model(), input.id())) {
    add_fixed_block(builder, name, shape, *value);
    return {};
  }
  BlockRef output = builder.add_block(name, role, shape);
  builder.edit(output).range = builder.block(input).range;
  return output;
}

NodeType rollout() {
  return {.name = "Rollout",
          .summary =
              "Keeps the latest steps of its inputs. It has an output of the same name for each input, which "
              "holds the rows of steps + 1 steps, the oldest first. The last of them is the first of the next "
              "rollout.",
          .ports = {{"inputs", "a map from names to sources, each with a row for each copy of the world", true}},
          .names_its_inputs = true,
          .properties = {{.name = "steps",
                          .type = PropertyType::integer,
                          .help = "the number of actions in a rollout",
                          .fallback = "128",
                          .least = 1}},
          .blocks = {{"full", "raised in the step that completes a rollout; wire it to an If around what learns"}},
          .outputs_its_inputs = true,
          .tasks = {{"store", "takes in this step's rows"}},
          .build = build_rollout,
          .traits = {.is_source = true, .stops_gradient = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
