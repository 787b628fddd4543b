#include <bit>

#include "kernels/agents/rollout.hpp"
#include "nodes/agents/rollout.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_minibatch(NodeBuilder& builder) {
  const std::vector<std::optional<Wire>>& wires = builder.node().inputs;
  const auto stored =
      std::ranges::find_if(wires, [&](const auto& wire) { return rollout_steps(builder.graph(), wire).has_value(); });
  if (stored == wires.end()) refuse("one of its inputs must come from a Rollout");
  const int steps = *rollout_steps(builder.graph(), *stored);
  const int all_rows = builder.input(static_cast<int>(stored - wires.begin())).length(0);
  const int copies = all_rows / (steps + 1);
  const bool in_sequences = builder.properties().boolean("sequences");
  const int length = in_sequences ? steps : 1;
  const int items = copies * steps / length;
  const int parts = builder.properties().integer("minibatches");
  if (parts > items) {
    builder.refuse_property("minibatches", fmt::format("{} minibatches are too many for a rollout of {} {}", parts,
                                                       items, in_sequences ? "copies" : "actions"));
  }
  const int rows = items / parts * length;
  const BlockRef runs = builder.add_counter("runs");
  const BlockRef order = builder.add_block("order", Role::scratch, {rows, 1}, ElementType::i32);
  const auto bits = static_cast<int>(std::bit_width(static_cast<unsigned>(items - 1)));
  const kernels::ShuffleRows shuffle{builder.add_random_key("key"), runs, order, items, bits, parts, length};
  builder.add_task("draw", Stage::forward, tasks::launch(shuffle, order));
  builder.add_task("draw", Stage::forward, tasks::count_run(runs));
  for (int port = 0; port < builder.input_count(); ++port) {
    const BlockRef source = builder.gradientless_input(port);
    if (source.length(0) != all_rows) {
      builder.refuse_input(port, fmt::format("'{}' has {} rows, and the rollout {}", builder.node().input_names[port],
                                             source.length(0), all_rows));
    }
    const int width = source.size() / all_rows;
    Shape shape = source.shape();
    shape[0] = rows;
    if (in_sequences && !source.holds_images()) shape = {rows / length, length, width};
    if (const BlockRef output = add_rows_of(builder, port, Role::output, shape)) {
      builder.add_task("draw", Stage::forward,
                       tasks::launch(kernels::GatherRows{source, order, output, width}, rows, width));
    }
  }
}

// A layer that remembers would carry its state from one shuffled row to an unrelated one.
void refuse_memories(NodeBuilder& builder) {
  if (builder.properties().boolean("sequences")) return;
  const Graph& graph = builder.graph();
  const std::string& unit = graph.nodes[builder.node().unit].address;
  std::set<NodeId> fed{builder.id()};
  for (const NodeId id : builder.model().running_order()) {
    const Node& node = graph.nodes[id];
    if (std::ranges::none_of(node.inputs, [&](const auto& wire) { return wire && fed.contains(wire->source); }))
      continue;
    if (!unit.empty() && !node.address.starts_with(unit + "/")) continue;
    fed.insert(id);
    const Block* hidden = builder.model().find_block(node.address + ".hidden");
    if (hidden != nullptr && hidden->role == Role::state && node.properties.has("stateful")) {
      refuse("'{}' keeps a state, which shuffled rows would mix up; use RecurrentPPO, or 'sequences: true' here",
             node.address);
    }
  }
}

}  // namespace

NodeType minibatch() {
  using enum PropertyType;
  return {
      .name = "Minibatch",
      .summary =
          "Gives the next shuffled part of a rollout in each run, and shuffles anew after the last part. It has "
          "an output of the same name for each input.",
      .ports = {{"inputs", "a map from names to sources, each with a row for each row of a Rollout", true}},
      .names_its_inputs = true,
      .properties = {{.name = "minibatches",
                      .type = integer,
                      .help = "the number of equal parts; any rows that are left over differ in each epoch",
                      .fallback = "4",
                      .least = 1},
                     {.name = "sequences",
                      .type = boolean,
                      .help = "whether it shuffles whole copies and gives [copies, steps, features], for a recurrent "
                              "policy; images stay a flat batch in that order",
                      .fallback = "false"}},
      .outputs_its_inputs = true,
      .tasks = {{"draw", "gathers the rows"}},
      .build = build_minibatch,
      .finish = refuse_memories,
      .traits = {.is_source = true, .stops_gradient = always, .binds_weights = false}};
}

}  // namespace ganglion::nodes
