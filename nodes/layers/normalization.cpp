#include "nodes/layers/normalization.hpp"

#include "engine/model/node_builder.hpp"
#include "nodes/layers/initializers.hpp"
#include "nodes/layers/layer.hpp"
#include "nodes/layers/lengths.hpp"

namespace ganglion::nodes {
namespace {

Property epsilon_property() {
  return {.name = "epsilon",
          .type = PropertyType::number,
          .help = "added to the variance",
          .fallback = "1e-5",
          .least = 0,
          .excludes_least = true};
}

BlockRef add_zeros(NodeBuilder& builder, const std::string& name, int count) {
  return builder.add_constant(name, Array::zeros(ElementType::f32, {count}));
}

tasks::Normalization add_normalization(NodeBuilder& builder, const std::string& prefix, const Flow& input,
                                       const Flow& output, kernels::Channels channels, const Shape& weight_shape,
                                       int deviations, bool has_bias = true) {
  const Flow scale = builder.add_trained_weight(prefix + "scale", weight_shape, Initializer::constant(1));
  return {.input = input,
          .output = output,
          .scale = scale,
          .bias = has_bias ? builder.add_trained_weight(prefix + "bias", weight_shape)
                           : Flow{add_zeros(builder, "zeros", channels.count), {}},
          .epsilon = builder.properties().number("epsilon"),
          .normalized = builder.add_block(prefix + "normalized", Role::scratch, input.value.shape()),
          .inverse_deviation = builder.add_block(prefix + "inverse_deviation", Role::scratch, {deviations}),
          .delta_sums = add_channel_sums(builder, prefix + "delta_", channels),
          .product_sums = add_channel_sums(builder, prefix + "product_", channels)};
}

void build_batch_norm(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  const LayerOutput layer = add_layer_output(builder, input.value.shape(), builder.is_in_network());
  builder.add_passes(add_batch_norm(builder, "", input, layer.sum));
  layer.add_tasks(builder);
}

void build_row_norm(NodeBuilder& builder, bool subtracts_mean) {
  const Flow input = builder.differentiable_input(0);
  const Shape& shape = input.value.shape();
  const LayerOutput layer = add_layer_output(builder, shape, builder.is_in_network());
  const Shape row(shape.begin() + input.value.channel_axis(), shape.end());
  const int rows = input.value.rows();
  builder.add_passes(tasks::RowNorm{
      add_normalization(builder, "", input, layer.sum, {rows, input.value.columns(), 1}, row, rows, subtracts_mean),
      rows, subtracts_mean});
  layer.add_tasks(builder);
}

void build_group_norm(NodeBuilder& builder) {
  const Flow input = builder.differentiable_input(0);
  const Shape& shape = input.value.shape();
  const kernels::Channels channels = tasks::channels_of(input.value);
  const int groups = builder.properties().integer("groups");
  if (channels.count % groups != 0)
    builder.refuse_property("groups",
                            fmt::format("{} groups must divide the input's {} channels", groups, channels.count));
  const int rows = channels.outer * groups;
  const int size = input.value.size() / rows;
  if (size == 1) builder.refuse_property("groups", "each group would have one value, which normalises to zero");
  const LayerOutput layer = add_layer_output(builder, shape, builder.is_in_network());
  const Flow standard = builder.add_flow("standard", Role::scratch, shape, static_cast<bool>(input.delta));
  const BlockRef scratch = builder.add_block("normalized", Role::scratch, shape);
  builder.add_passes(
      tasks::RowNorm{{.input = input,
                      .output = standard,
                      .scale = {add_ones(builder, "group_ones", size), {}},
                      .bias = {add_zeros(builder, "group_zeros", size), {}},
                      .epsilon = builder.properties().number("epsilon"),
                      .normalized = scratch,
                      .inverse_deviation = builder.add_block("inverse_deviation", Role::scratch, {rows})},
                     rows,
                     true});
  builder.add_passes(tasks::ChannelScaling{
      standard, layer.sum, builder.add_trained_weight("scale", {channels.count}, Initializer::constant(1)),
      builder.add_trained_weight("bias", {channels.count}), add_zeros(builder, "zeros", channels.count),
      add_ones(builder, "ones", channels.count), builder.add_block("unscaled", Role::scratch, shape),
      add_channel_sums(builder, "delta_", channels), add_channel_sums(builder, "product_", channels)});
  layer.add_tasks(builder);
}

void refuse_to_normalize_padding(NodeBuilder& builder) {
  const bool uses_batch = !builder.built().results.why_learning_mixes_rows.empty();
  if (!uses_batch || builder.input(0).rank() != 3 || !builder.model().queries.empty()) return;
  std::vector<KnownLengths> signs = lengths_after(builder.model(), builder.id(), "output");
  if (signs.empty()) signs = signs_of_padding(builder);
  // Where no node takes the lengths of sounds, the silence after them is part of the sample.
  std::erase_if(signs, [](const KnownLengths& sign) { return sign.node->type->traits.takes_queries; });
  if (signs.empty()) return;
  builder.refuse_input(0,
                       fmt::format("the sequences are padded, as '{}' shows, and batch norm would count the padding; "
                                   "use a LayerNorm, or freeze this node so that it keeps its stored statistics",
                                   signs[0].node->address));
}

}  // namespace

std::vector<Property> batch_norm_properties() {
  return {{.name = "momentum",
           .type = PropertyType::number,
           .help = "the weight of each new batch in the stored mean and variance",
           .fallback = "0.1",
           .least = 0,
           .most = 1,
           .binds_weights = false},
          epsilon_property()};
}

tasks::ChannelSums add_channel_sums(NodeBuilder& builder, const std::string& prefix, kernels::Channels channels) {
  return {channels, builder.add_block(prefix + "parts", Role::scratch,
                                      {channels.count, tasks::ChannelSums::parts_for(channels)})};
}

tasks::BatchNorm add_batch_norm(NodeBuilder& builder, const std::string& prefix, const Flow& input,
                                const Flow& output) {
  const kernels::Channels channels = tasks::channels_of(input.value);
  const bool is_frozen = builder.node().tasks_off.contains("update");
  const bool uses_batch = builder.training().learns && !is_frozen;
  if (uses_batch)
    builder.built().results.why_learning_mixes_rows = "batch norm learns from the whole batch; a LayerNorm does not";
  if (uses_batch && channels.outer * channels.inner == 1 && builder.model().queries.empty()) {
    builder.warn_property("momentum",
                          "batch norm has one value for each feature here, so while it learns it gives only its bias; "
                          "use a larger batch");
  }
  const auto add = [&](const char* name, Role role) {
    return builder.add_block(prefix + name, role, {channels.count});
  };
  tasks::BatchNorm task{add_normalization(builder, prefix, input, output, channels, {channels.count}, channels.count),
                        add("mean", Role::weight),
                        add("variance", Role::weight),
                        builder.properties().number("momentum"),
                        is_frozen,
                        {channels, builder.add_block(prefix + "moments", Role::scratch,
                                                     {channels.count, std::int64_t{kernels::moment_count} *
                                                                          tasks::ChannelSums::parts_for(channels)})},
                        add("centre", Role::scratch),
                        add("delta_sum", Role::scratch),
                        add("product_sum", Role::scratch)};
  builder.initialize(task.variance, Initializer::constant(1));
  return task;
}

NodeType batch_norm() {
  return {.name = "BatchNorm",
          .summary =
              "Normalises each channel of an image, or each feature, over the batch. When it is frozen or does not "
              "learn, it uses its stored statistics and leaves them alone.",
          .ports = {{"input", "vectors, sequences or images"}},
          .properties = with_activation(batch_norm_properties()),
          .blocks = {{"output", "the result, in the input's shape"},
                     {"scale", "[channels]"},
                     {"bias", "[channels]"},
                     {"mean", "[channels], stored for inference"},
                     {"variance", "[channels], stored for inference"}},
          .tasks = learning_tasks(),
          .build = build_batch_norm,
          .finish = refuse_to_normalize_padding,
          .traits = {.has_trained_weights = true, .independent_rows = true, .makes_nan = MakesNan::never}};
}

NodeType layer_norm() {
  return {.name = "LayerNorm",
          .summary = "Normalises each row by itself: a vector, a time step or a whole image.",
          .ports = {{"input", "vectors, sequences or images"}},
          .properties = with_activation({epsilon_property()}),
          .blocks = {{"output", "the result, in the input's shape"},
                     {"scale", "in the shape of a row"},
                     {"bias", "in the shape of a row"}},
          .tasks = learning_tasks(),
          .build = [](NodeBuilder& builder) { build_row_norm(builder, true); },
          .traits = {.has_trained_weights = true, .independent_rows = true, .makes_nan = MakesNan::never}};
}

NodeType rms_norm() {
  return {
      .name = "RMSNorm",
      .summary = "Divides each row by its root mean square, and scales it: a LayerNorm without the mean and the bias.",
      .ports = {{"input", "vectors, sequences or images"}},
      .properties = with_activation({epsilon_property()}),
      .blocks = {{"output", "the result, in the input's shape"}, {"scale", "in the shape of a row"}},
      .tasks = learning_tasks(),
      .build = [](NodeBuilder& builder) { build_row_norm(builder, false); },
      .traits = {.has_trained_weights = true, .independent_rows = true, .makes_nan = MakesNan::never}};
}

NodeType group_norm() {
  return {.name = "GroupNorm",
          .summary =
              "Normalises groups of channels within each image, or of features within each vector or time step. Unlike "
              "a BatchNorm it works with a batch of any size.",
          .ports = {{"input", "vectors, sequences or images"}},
          .properties = with_activation({{.name = "groups",
                                          .type = PropertyType::integer,
                                          .help = "the number of groups, which must divide the channels",
                                          .required = true,
                                          .least = 1},
                                         epsilon_property()}),
          .blocks = {{"output", "the result, in the input's shape"}, {"scale", "[channels]"}, {"bias", "[channels]"}},
          .tasks = learning_tasks(),
          .build = build_group_norm,
          .traits = {.has_trained_weights = true, .independent_rows = true, .makes_nan = MakesNan::never}};
}

}  // namespace ganglion::nodes
