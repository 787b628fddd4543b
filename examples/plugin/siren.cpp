// A layer with trained weights: sin(input × weightsᵀ + bias).
#include <cmath>
#include <ganglion/plugin.hpp>

#include "siren_kernels.hpp"

namespace {

using namespace ganglion;

struct SirenTask {
  Flow input;
  Flow weights;
  Flow bias;
  BlockRef product;
  BlockRef product_delta;
  Flow output;

  void forward(Commands& commands) const {
    commands.gemm({input.value}, {weights.value, true}, {product}, product.rows(), product.columns(), Access::write);
    commands.launch(kernels::Siren{product, bias.value, output.value}, product);
  }

  // It runs only in a network, where the weights have deltas.
  void backward(Commands& commands) const {
    const int rows = product.rows();
    const int units = product.columns();
    const int features = input.value.columns();
    commands.launch(kernels::SirenBackward{product, bias.value, output.delta, product_delta}, product);
    commands.launch(kernels::SirenBiasBackward{product_delta, bias.delta, units}, units, rows);
    commands.gemm({product_delta, true}, {input.value}, {weights.delta}, units, features, Access::add);
    if (input.delta) commands.gemm({product_delta}, {weights.value}, {input.delta}, rows, features, Access::add);
  }
};

void build(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  if (input.value.shape().size() != 2) builder.refuse_input(0, "it needs vectors, [batch, features]");
  const int units = builder.properties().integer("units");
  const int features = input.value.columns();
  const Shape shape{input.value.rows(), units};
  const Flow weights =
      builder.add_trained_weight("weights", {units, features}, Initializer::uniform(std::sqrt(6.0 / features)));
  const Flow bias = builder.add_trained_weight("bias", {units});
  builder.add_passes(SirenTask{input, weights, bias, builder.add_block("product", Role::scratch, shape),
                               builder.add_block("product_delta", Role::scratch, shape),
                               builder.add_flow("output", Role::output, shape, static_cast<bool>(weights.delta))});
}

}  // namespace

GANGLION_PLUGIN(plugin) {
  plugin.kernel_headers = PLUGIN_KERNELS;
  plugin.nodes.push_back({.name = "Siren",
                          .summary = "A fully connected layer that ends in a sine.",
                          .ports = {{"input", "vectors"}},
                          .properties = {{.name = "units",
                                          .type = PropertyType::integer,
                                          .help = "the number of outputs",
                                          .required = true,
                                          .least = 1}},
                          .blocks = {{"output", "[batch, units]"}, {"weights", "[units, inputs]"}, {"bias", "[units]"}},
                          .tasks = {{"forward", "computes the output"},
                                    {"backward", "finds the gradient of the weights and passes the gradient back"},
                                    {"update", "changes the weights; switch it off to freeze the layer"}},
                          .build = build,
                          .traits = {.has_trained_weights = true, .independent_rows = true}});
}
