#include "kernels/agents/traces.hpp"

#include "kernels/math/join.hpp"
#include "nodes/signals/signal_inputs.hpp"
#include "tasks/launch.hpp"

namespace ganglion::nodes {
namespace {

void build_traces(NodeBuilder& builder) {
  const Node& network = builder.graph().nodes[builder.node().unit];
  if (!builder.model().training[builder.node().unit].carries_gradients()) refuse("it must stand in a Network");
  if (builder.training().window > 1 || network.properties.has("clip_norm"))
    refuse("its network can have no 'window' and no 'clip_norm'");
  const Flow input = builder.differentiable_input(0);
  if (input.value.size() != 1) {
    builder.refuse_input(0, fmt::format("traces follow one copy of a world, so the input is one value and not {}",
                                        shape_text(input.value.shape())));
  }
  if (!input.delta) builder.refuse_input(0, "the input depends on no weights of the network");
  // The optimiser descends, and the input is to rise.
  const BlockRef seed = builder.add_constant("seed", Initializer::constant(-1).values({1}, 0));
  builder.add_task("backward", Stage::backward, tasks::launch(kernels::Accumulate{seed, input.delta}, 1, 1));
}

// Once every layer is built, since each of their weights gets a trace.
void add_traces(NodeBuilder& builder) {
  if (!builder.built().built) return;
  const Model& model = builder.model();
  for (NodeId id = 1; id < std::ssize(model.nodes); ++id) {
    const Node& other = model.graph.nodes[id];
    if (id != builder.id() && model.trainer_of(id) == builder.node().unit && other.type != nullptr &&
        other.type->traits.has_objective)
      refuse("it must be its network's only loss, since it would trace the gradient of '{}' too", other.address);
  }
  const BlockRef error = row_values(builder, 1, 1);
  const BlockRef decay = row_values(builder, 2, 1);
  for (const auto& [block, delta] : builder.training().deltas) {
    if (model.blocks[block].role != Role::weight) continue;
    const BlockRef gradient = model.ref(delta);
    const BlockRef trace = builder.add_block("of/" + model.blocks[block].address, Role::state, gradient.shape());
    builder.add_task("trace", Stage::measure,
                     tasks::launch(kernels::FollowTrace{error, decay, trace, gradient}, gradient));
  }
}

}  // namespace

NodeType traces() {
  return {.name = "Traces",
          .summary =
              "Takes the place of a loss, and gives each weight of its network an eligibility trace: a fading sum "
              "of the input's gradients. The optimiser moves the weights along the error times the trace of "
              "the steps before.",
          .ports = {{"input", "one value, such as an observation's value plus the log-probability of the action"},
                    {"error", "the temporal-difference error of the previous step's action"},
                    {"decay", "what the trace is multiplied by before this step's gradient joins it; 0 starts anew"}},
          .tasks = {{"backward", "starts the gradient"}, {"trace", "puts the traces in the gradients' place"}},
          .build = build_traces,
          .finish = add_traces,
          .traits = {.has_objective = true, .binds_weights = false}};
}

}  // namespace ganglion::nodes
