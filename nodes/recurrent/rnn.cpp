// The recurrent layers without gates.
#include "engine/model/node_builder.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/normalization.hpp"
#include "nodes/recurrent/recurrent.hpp"
#include "tasks/recurrent/cells.hpp"

namespace ganglion::nodes {
namespace {

using enum kernels::PlainForm;

std::vector<Property> with_cell_activation(std::vector<Property> properties, const char* help) {
  properties = with_activation(std::move(properties));
  Property& activation = properties[properties.size() - 2];
  activation.help = help;
  activation.fallback = "tanh";
  activation.choices.resize(static_cast<std::size_t>(kernels::ActivationKind::count));
  return properties;
}

void add_recurrence(NodeBuilder& builder, RecurrentLayer& layer, kernels::PlainForm form,
                    const tasks::Activation& activation) {
  const int cells = layer.recurrence().cells;
  tasks::PlainCell{form, activation, layer.add_sequence("points", cells),
                   layer.add_carried_delta("bypass_delta", cells)}
      .complete(layer.recurrence());
  builder.add_passes(layer.recurrence());
}

void build_elman(NodeBuilder& builder) {
  const int cells = builder.properties().integer("cells");
  RecurrentLayer layer(builder, cells);
  builder.add_passes(layer.project_input("input_bias"));
  layer.recurrence().bias = layer.add_bias("recurrent_bias", cells);
  add_recurrence(builder, layer, elman, read_activation(builder));
  layer.end_at_lengths();
}

// A connected layer over all time steps at once. With batch norm its bias comes after the norm.
void add_sublayer(NodeBuilder& builder, RecurrentLayer& layer, const std::string& prefix, const Flow& input,
                  const Flow& output, const tasks::Activation& activation) {
  const bool trained = builder.is_in_network();
  const bool normalized = builder.properties().boolean("batch_norm");
  const int units = output.value.columns();
  const Flow sum = builder.add_flow(prefix + "sum", Role::scratch, output.value.shape(), trained);
  const Flow product =
      normalized ? builder.add_flow(prefix + "product", Role::scratch, output.value.shape(), trained) : sum;
  builder.add_passes(tasks::Linear{.input = input,
                                   .weights = layer.add_weights(prefix + "weights", {units, input.value.columns()}),
                                   .bias = normalized ? Flow{} : layer.add_bias(prefix + "bias", units),
                                   .output = product,
                                   .ones = layer.recurrence().ones});
  if (normalized) builder.add_passes(add_batch_norm(builder, prefix, product, sum));
  builder.add_task("forward", Stage::forward, tasks::ActivationForward{activation, sum.value, output.value});
  builder.add_task("backward", Stage::backward, tasks::ActivationBackward{activation, sum, output});
}

void build_darknet(NodeBuilder& builder) {
  const Properties& properties = builder.properties();
  const int cells = properties.integer("cells");
  const tasks::Activation activation = read_activation(builder);
  RecurrentLayer layer(builder, cells, "states");
  tasks::Recurrence& recurrence = layer.recurrence();
  add_sublayer(builder, layer, "input_", layer.input(), recurrence.input, activation);
  if (properties.boolean("batch_norm")) {
    const Flow sum = builder.add_scratch_flow("recurrent_sum", {recurrence.batch, cells});
    recurrence.norm = {add_batch_norm(builder, "recurrent_", recurrence.product, sum),
                       layer.add_sequence("all_normalized", cells),
                       builder.add_block("all_inverse_deviation", Role::scratch, {recurrence.steps, cells})};
    recurrence.norm->task.input_is_overwritten = true;
  } else {
    builder.warn_unused({"momentum", "epsilon"}, "without 'batch_norm'");
    recurrence.bias = layer.add_bias("recurrent_bias", cells);
  }
  add_recurrence(builder, layer, properties.boolean("shortcut") ? darknet_with_shortcut : darknet, activation);
  const Flow output =
      builder.add_flow("output", Role::output, layer.sequence(properties.integer("units")), builder.is_in_network());
  add_sublayer(builder, layer, "output_", recurrence.output, output, activation);
}

}  // namespace

NodeType rnn() {
  return {.name = "RNN",
          .summary =
              "Elman's recurrent layer: it adds a linear function of the input to one of its previous output, and "
              "applies the activation.",
          .ports = recurrent_ports_with_length(),
          .properties = recurrent_properties(with_cell_activation({}, "the activation of each cell")),
          .blocks = {{"output", "the input's shape, with a feature for each cell"},
                     {"input_weights", "[cells, inputs]"},
                     {"recurrent_weights", "[cells, cells]"},
                     {"input_bias", "[cells]"},
                     {"recurrent_bias", "[cells]"}},
          .tasks = learning_tasks(),
          .build = build_elman,
          .traits = {.has_trained_weights = true, .independent_rows = true}};
}

NodeType darknet_rnn() {
  using enum PropertyType;
  std::vector<Property> own{
      {.name = "units", .type = integer, .help = "the number of outputs", .required = true, .least = 1},
      {.name = "shortcut",
       .type = boolean,
       .help = "whether the previous state is added to the new state",
       .fallback = "false"},
      {.name = "batch_norm",
       .type = boolean,
       .help = "whether each layer is normalised before its bias: the recurrent one over each time step's batch, the "
               "others over all time steps",
       .fallback = "false"}};
  for (const Property& property : batch_norm_properties()) own.push_back(property);
  return {.name = "DarknetRNN",
          .summary =
              "Darknet's recurrent layer. Its state is f(input layer) + f(recurrent layer of the state), and its "
              "output is f(output layer of the state).",
          .ports = recurrent_ports(),
          .properties = recurrent_properties(with_cell_activation(own, "the function f, which all three layers use")),
          .blocks =
              {{"output", "the input's shape, with a feature for each unit"},
               {"input_weights",
                "[cells, inputs]; with batch_norm each layer also has a scale, mean and variance, such as input_scale"},
               {"recurrent_weights", "[cells, cells]"},
               {"output_weights", "[units, cells]"},
               {"input_bias", "[cells]"},
               {"recurrent_bias", "[cells]"},
               {"output_bias", "[units]"},
               {"states", "the state at each time step"}},
          .tasks = learning_tasks(),
          .build = build_darknet,
          .traits = {.has_trained_weights = true, .independent_rows = true}};
}

}  // namespace ganglion::nodes
