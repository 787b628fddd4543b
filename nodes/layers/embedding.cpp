#include "tasks/layers/embedding.hpp"

#include <algorithm>
#include <optional>

#include "engine/model/node_builder.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/math/indices.hpp"

namespace ganglion::nodes {
namespace {

// Whether the look-ups of one step on one rank are all that moves the weights.
bool can_update_used_rows_alone(NodeBuilder& builder) {
  if (!builder.training().optimizer->plain_descent_rate() || builder.learns_through_time() ||
      builder.model().trainer_of(builder.id()) != builder.node().unit || builder.ranks() != nullptr ||
      builder.node().tasks_off.contains("backward"))
    return false;
  const auto takes_weights = [&](const std::optional<Wire>& wire) {
    return wire && wire->source == builder.id() && wire->block == "weights";
  };
  const auto shares = [&](const Node& node) {
    const auto owner = node.references.find("share");
    return owner != node.references.end() && (&node == &builder.node() || owner->second == builder.id());
  };
  if (std::ranges::any_of(builder.graph().nodes, shares)) return false;
  const std::function<bool(NodeId)> is_taken_in = [&](NodeId id) {
    return std::ranges::any_of(builder.graph().nodes[id].inputs, takes_weights) ||
           std::ranges::any_of(builder.model().order.members[id], is_taken_in);
  };
  return !is_taken_in(builder.node().unit);
}

void build_embedding(NodeBuilder& builder) {
  const int units = builder.properties().integer("units");
  const Shape shape = shape_for_indices(builder, units);
  tasks::Embedding task{.indices = builder.input(0)};
  task.output = builder.add_flow("output", Role::output, shape, builder.is_in_network());
  const int symbols = count_indices(builder, "symbols");
  if (builder.is_in_network() && tasks::Embedding::needs_lists(symbols, task.indices.size())) {
    task.first_use = builder.add_block("first_use", Role::scratch, {symbols}, ElementType::i32);
    task.next_use = builder.add_block("next_use", Role::scratch, {task.indices.size()}, ElementType::i32);
  }
  if (task.first_use && can_update_used_rows_alone(builder)) {
    task.weights.value = builder.add_weight(builder.id(), "weights", {symbols, units});
    task.weights.delta = builder.add_weight_delta(builder.id(), task.weights.value, "weights");
    const BlockRef rate = builder.training().optimizer->plain_descent_rate();
    const BlockRef gradients = builder.add_block("row_gradients", Role::scratch, shape);
    builder.add_task("update", Stage::update, [=](Commands& commands) { task.descend(commands, rate, gradients); });
  } else {
    task.weights = builder.add_trained_weight("weights", {symbols, units});
  }
  builder.initialize(task.weights.value, Initializer::normal(1));
  builder.add_passes(task);
}

}  // namespace

NodeType embedding() {
  using enum PropertyType;
  return {
      .name = "Embedding",
      .summary = "Looks up a learned vector for each index. The vectors start from the standard normal distribution.",
      .ports = {{"input", "indices, [batch, 1] or [batch, time]; an index out of range gives NaN"}},
      .properties = {{.name = "units", .type = integer, .help = "the length of a vector", .required = true, .least = 1},
                     {.name = "symbols",
                      .type = integer,
                      .help = "the number of vectors; by default enough for the source's largest index",
                      .least = 1,
                      .most = largest_exact_index}},
      .blocks = {{"output", "[batch, units] or [batch, time, units]"}, {"weights", "[symbols, units]"}},
      .tasks = learning_tasks(),
      .build = build_embedding,
      .traits = {.has_trained_weights = true, .independent_rows = true}};
}

}  // namespace ganglion::nodes
