#include <ganglion/plugin.hpp>

#include "snake_kernels.hpp"

namespace {

using namespace ganglion;

struct SnakeTask {
  Flow input;
  Flow output;
  float frequency;

  void forward(Commands& commands) const {
    commands.launch(kernels::Snake{input.value, output.value, frequency}, input.value);
  }

  void backward(Commands& commands) const {
    if (input.delta)
      commands.launch(kernels::SnakeBackward{input.value, output.delta, input.delta, frequency}, input.value);
  }
};

void build(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  const Flow output = builder.add_flow("output", Role::output, input.value.shape(), static_cast<bool>(input.delta));
  builder.add_passes(SnakeTask{input, output, builder.properties().number("frequency")});
}

}  // namespace

GANGLION_PLUGIN(plugin) {
  plugin.kernel_headers = PLUGIN_KERNELS;
  plugin.nodes.push_back({.name = "Snake",
                          .summary = "An activation for periodic data.",
                          .ports = {{"input", "any shape"}},
                          .properties = {{.name = "frequency",
                                          .type = PropertyType::number,
                                          .help = "of the ripple",
                                          .fallback = "1",
                                          .least = 0.001}},
                          .blocks = {{"output", "the result"}},
                          .tasks = {{"forward", "computes the output"}, {"backward", "passes the gradient back"}},
                          .build = build});
}
