#include "nodes/registry.hpp"

#include <algorithm>

#include "nodes/losses/loss_warnings.hpp"

namespace ganglion {
namespace nodes {
namespace {

// Weights may move on to other data, worlds and ways of acting. Only these properties change what their inputs mean.
NodeType binding_only(NodeType type, std::initializer_list<std::string_view> names = {}) {
  for (Property& property : type.properties) property.binds_weights = std::ranges::count(names, property.name) > 0;
  return type;
}

Registry all_types() {
  Registry registry;
  const auto add = [&](const char* category, std::initializer_list<NodeType> types) {
    for (const NodeType& type : types) registry.emplace_back(type).category = category;
  };
  add("Sources",
      {binding_only(dataset(), {"standardize", "standardize_targets", "channels_last", "shape", "window", "horizon"}),
       binding_only(text()), binding_only(wave()), binding_only(stream()), binding_only(constant(), {"value"}),
       binding_only(slider()), binding_only(random())});
  add("Worlds", {binding_only(grid_world()), binding_only(cart_pole()), binding_only(pendulum()),
                 binding_only(pong(), {"observe"})});
  add("Structure", {group(), network(), if_group(), loop(), delay()});
  add("Layers", {dense(), convolution(), transposed_convolution(), pooling(), embedding(), lstm(), gru(), classic_gru(),
                 rnn(), darknet_rnn(), parameter(), gaussian(), batch_norm(), layer_norm(), activation(), dropout(),
                 binding_only(with_loss_warnings(loss()), {"kind"})});
  add("Maths", {expression(), join(), fork(), slice(), reshape(), transpose(), reverse(), last_step(), reduce(),
                one_hot(), stop_gradient(), matmul(), distance(), gate(), resize(), crop(), focuser()});
  add("Time", {running_average(), window_average(), episode_average(), history(), edge(), pid()});
  add("Agents", {binding_only(sample()), binding_only(choose_action()), binding_only(q_table()),
                 binding_only(q_target()), binding_only(replay())});
  add("Output", {binding_only(prompt()), print(), logger(), assertion()});
  return registry;
}

}  // namespace
}  // namespace nodes

const Registry& standard_nodes() {
  static const Registry registry = nodes::all_types();
  return registry;
}

}  // namespace ganglion
