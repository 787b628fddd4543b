#include "nodes/worlds/world_interface.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/ir/commands.hpp"

namespace ganglion::nodes {
namespace {

bool delays_its_actions(const Properties& properties) { return properties.has("copies"); }

// A checkpoint must hold what an If keeps.
void compute_on_demand(NodeBuilder& builder, const BlockRef& block) {
  builder.edit(block).on_demand = !builder.may_be_skipped();
}

BlockRef checked_actions(NodeBuilder& builder, int copies, int width, int choices) {
  BlockRef given = builder.gradientless_input(0);
  if (given.size() != std::int64_t{copies} * width || (width > 1 && given.length(-1) != width)) {
    builder.refuse_input(
        0, fmt::format("'action' takes {} for each of the {} rows, not {}",
                       width == 1 ? "one value" : counted(width, "value"), copies, shape_text(given.shape())));
  }
  if (const auto range = builder.block(given).range; range && choices > 0 && !range->holds_indices(choices)) {
    builder.refuse_input(0, fmt::format("an action is a whole number from 0 to {}, but the input's values {}",
                                        choices - 1, range->text()));
  }
  return given;
}

void keep_next_actions(NodeBuilder& builder) {
  if (!delays_its_actions(builder.properties())) return;
  const BlockRef next = builder.own_block("next_action");
  const int outputs = builder.own_block("legal").length(1);
  const BlockRef given = checked_actions(builder, next.rows(), next.columns(), outputs == next.columns() ? 0 : outputs);
  builder.add_task("take", Stage::latch,
                   [=](Commands& commands) { commands.copy(given, next, next.rows(), next.columns()); });
}

}  // namespace

BlockRef add_actions(NodeBuilder& builder, const ActionSpace& space) {
  const bool delays = delays_its_actions(builder.properties());
  const int copies = delays ? builder.properties().integer("copies") : builder.input(0).length(0);
  const Shape shape{copies, space.width()};
  BlockRef applied = delays ? builder.add_block("next_action", Role::state, shape)
                            : checked_actions(builder, copies, space.width(), space.choices).reshaped(shape);
  const BlockRef shown = builder.add_block("action", Role::output, shape);
  compute_on_demand(builder, shown);
  builder.add_task("move", Stage::forward,
                   [=](Commands& commands) { commands.copy(applied, shown, shown.rows(), shown.columns()); });
  builder.add_constant("low", Array::of_floats({1, space.width()}, space.low));
  builder.add_constant("high", Array::of_floats({1, space.width()}, space.high));
  return applied;
}

void add_fixed_block(NodeBuilder& builder, const std::string& name, const Shape& shape, float value) {
  NodeBuilder::require_size(name, shape);
  Block& block = builder.edit(builder.add_block(name, Role::constant, shape));
  block.range = ValueRange{value, value, true};
  block.initial = [shape, value] {
    return std::make_shared<const Array>(Array::of_floats(shape, std::vector<float>(element_count(shape), value)));
  };
}

int drawn_copies(const NodeBuilder& builder, int copies) {
  return builder.properties().has("drawn") ? std::min(copies, builder.properties().integer("drawn")) : copies;
}

BlockRef add_picture(NodeBuilder& builder, const std::string& name, const Shape& shape) {
  BlockRef picture = builder.add_block(name, Role::output, shape);
  builder.edit(picture).is_picture = true;
  compute_on_demand(builder, picture);
  return picture;
}

NodeType as_world(NodeType type, WorldHelp help) {
  using enum PropertyType;
  type.ports = {{"action", std::string("a row for each copy: ") + help.action}};
  type.properties.insert(
      type.properties.end(),
      {{.name = "copies",
        .type = integer,
        .help = "the number of copies; with it the world applies each action in the next step, so a cycle needs no "
                "Delay, and without it there is a copy for each row of action",
        .least = 1},
       {.name = "limit",
        .type = integer,
        .help = "the number of actions after which an episode is cut off",
        .fallback = help.limit,
        .least = 1},
       {.name = "drawn", .type = integer, .help = "the number of copies in picture; by default all", .least = 1}});
  type.blocks = {{"observation", help.observation},
                 {"reward", "the reward for the action"},
                 {"done", "raised at an episode's last step"},
                 {"terminal", "raised when the episode ends by the world's own rules, and not because of the limit"},
                 {"start", "raised in the step that starts an episode, which ignores its action"},
                 {"action", "the action that led to the observation"},
                 {"legal", "1 for each action that may come next, or for each value of a continuous action"},
                 {"low", "the least value of an action"},
                 {"high", "the greatest value of an action"},
                 {"opponent", "raised if the next action is by the opponent of the player who made the last"},
                 {"picture", "[copies, channels, height, width], drawn only if something reads it"}};
  type.tasks = {{"move", "takes the action, or starts an episode"},
                {"draw", "draws the picture"},
                {"take", "with copies, keeps the action for the next step"}};
  type.runs_ahead = delays_its_actions;
  type.finish = keep_next_actions;
  type.traits.is_source = type.traits.is_world = true;
  type.traits.stops_gradient = always;
  type.traits.binds_weights = false;
  return type;
}

}  // namespace ganglion::nodes
