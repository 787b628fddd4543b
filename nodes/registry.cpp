// The standard node types, in the order of the editor's palette and the reference.
#include "nodes/registry.hpp"

#include "engine/project/library.hpp"
#include "nodes/spiking/time_steps.hpp"

// Declares the function that describes a type as it calls it, so that a new type takes one line here and no header.
#define GANGLION_NODE(palette_category, function) \
  extern NodeType function();                     \
  registry.emplace_back(function()).category = palette_category

namespace ganglion::nodes {

static Registry all_types() {
  Registry registry;
  GANGLION_NODE("Sources", dataset);
  GANGLION_NODE("Sources", text);
  GANGLION_NODE("Sources", wave);
  GANGLION_NODE("Sources", stream);
  GANGLION_NODE("Sources", constant);
  GANGLION_NODE("Sources", slider);
  GANGLION_NODE("Sources", keyboard);
  GANGLION_NODE("Sources", drawing);
  GANGLION_NODE("Sources", random);

  GANGLION_NODE("Worlds", world_node);
  GANGLION_NODE("Worlds", grid_world);
  GANGLION_NODE("Worlds", cart_pole);
  GANGLION_NODE("Worlds", pendulum);
  GANGLION_NODE("Worlds", pong);

  GANGLION_NODE("Structure", group);
  GANGLION_NODE("Structure", stack);
  GANGLION_NODE("Structure", network);
  GANGLION_NODE("Structure", if_group);
  GANGLION_NODE("Structure", loop);
  GANGLION_NODE("Structure", delay);

  GANGLION_NODE("Layers", dense);
  GANGLION_NODE("Layers", convolution);
  GANGLION_NODE("Layers", transposed_convolution);
  GANGLION_NODE("Layers", pooling);
  GANGLION_NODE("Layers", embedding);
  GANGLION_NODE("Layers", positions);
  GANGLION_NODE("Layers", attention);
  GANGLION_NODE("Layers", lstm);
  GANGLION_NODE("Layers", gru);
  GANGLION_NODE("Layers", classic_gru);
  GANGLION_NODE("Layers", rnn);
  GANGLION_NODE("Layers", darknet_rnn);
  GANGLION_NODE("Layers", parameter);
  GANGLION_NODE("Layers", gaussian);
  GANGLION_NODE("Layers", batch_norm);
  GANGLION_NODE("Layers", layer_norm);
  GANGLION_NODE("Layers", rms_norm);
  GANGLION_NODE("Layers", group_norm);
  GANGLION_NODE("Layers", activation);
  GANGLION_NODE("Layers", dropout);
  GANGLION_NODE("Layers", augment);
  GANGLION_NODE("Layers", loss);

  GANGLION_NODE("Maths", equations_node);
  GANGLION_NODE("Maths", expression);
  GANGLION_NODE("Maths", join);
  GANGLION_NODE("Maths", fork);
  GANGLION_NODE("Maths", slice);
  GANGLION_NODE("Maths", reshape);
  GANGLION_NODE("Maths", transpose);
  GANGLION_NODE("Maths", reverse);
  GANGLION_NODE("Maths", last_step);
  GANGLION_NODE("Maths", reduce);
  GANGLION_NODE("Maths", one_hot);
  GANGLION_NODE("Maths", stop_gradient);
  GANGLION_NODE("Maths", matmul);
  GANGLION_NODE("Maths", distance);
  GANGLION_NODE("Maths", gate);
  GANGLION_NODE("Maths", resize);
  GANGLION_NODE("Maths", crop);
  GANGLION_NODE("Maths", focuser);

  GANGLION_NODE("Time", running_average);
  GANGLION_NODE("Time", window_average);
  GANGLION_NODE("Time", episode_average);
  GANGLION_NODE("Time", history);
  GANGLION_NODE("Time", edge);
  GANGLION_NODE("Time", pid);

  GANGLION_NODE("Spiking", synapses);
  GANGLION_NODE("Spiking", firing_rate);
  GANGLION_NODE("Spiking", spike_file);
  GANGLION_NODE("Agents", sample);
  GANGLION_NODE("Agents", choose_action);
  GANGLION_NODE("Agents", q_table);
  GANGLION_NODE("Agents", q_target);
  GANGLION_NODE("Agents", replay);
  GANGLION_NODE("Agents", policy);
  GANGLION_NODE("Agents", rollout);
  GANGLION_NODE("Agents", advantages);
  GANGLION_NODE("Agents", minibatch);
  GANGLION_NODE("Agents", clipped_loss);
  GANGLION_NODE("Agents", traces);
  GANGLION_NODE("Agents", observation_norm);
  GANGLION_NODE("Agents", reward_norm);

  GANGLION_NODE("Output", prompt);
  GANGLION_NODE("Output", print);
  GANGLION_NODE("Output", logger);
  GANGLION_NODE("Output", assertion);
  add_shipped_types(registry);
  spiking::add_time_step_checks(registry);
  return registry;
}

}  // namespace ganglion::nodes

const ganglion::Registry& ganglion::standard_nodes() {
  static const Registry registry = nodes::all_types();
  return registry;
}
