#include "exchange/to_nir/layers.hpp"

#include "base/text.hpp"
#include "nodes/spiking/synapse_code.hpp"

namespace ganglion::exchange::to_nir {
namespace {

using It = const Layer&;

const std::string& choice_of(It it, const std::string& property) {
  return find_named(it.node.type->properties, property)->choices.at(it.node.properties.integer(property));
}

void require_no_activation(It it) {
  if (const std::string& activation = choice_of(it, "activation"); activation != "identity")
    refuse("NIR has no {}, nor any other activation but a threshold", activation);
}

std::optional<Pattern> bias_of(It it) {
  return it.node.properties.boolean("use_bias") ? std::optional(it.values("bias")) : std::nullopt;
}

Sum passed_on(It it) { return it.input(0); }

Sum activation(It it) {
  require_no_activation(it);
  return it.input(0);
}

Sum dense(It it) {
  require_no_activation(it);
  if (it.output.size() != 1) refuse("it treats each of {} parts of a sample alike, which NIR cannot say", it.output[0]);
  return it.builder.add_matrix(it.name, it.values("weights"), {it.output[0], element_count(it.inputs[0])}, bias_of(it),
                               it.feed());
}

Shape pair_at(It it, const std::string& property) {
  const Shape& given = it.node.properties.sizes(property);
  if (given.size() == 4 && (given[0] != given[2] || given[1] != given[3]))
    refuse("its padding differs between opposite sides, which NIR cannot say");
  return {given.front(), given.back()};
}

Sum add_pooling(It it, const std::string& type, const Shape& size, const Shape& stride, const Shape& padding) {
  nir::Node node{type};
  node.parameters = {{"kernel_size", whole_numbers_of(size)},
                     {"stride", whole_numbers_of(stride)},
                     {"padding", whole_numbers_of(padding)}};
  return it.builder.add(it.name, {std::move(node), it.inputs[0], it.output, it.feed()});
}

Sum pooling(It it) {
  if (choice_of(it, "kind") != "average") refuse("NIR pools only by sums and averages, and not by the maximum");
  const Properties& properties = it.node.properties;
  const Shape image{it.inputs[0][1], it.inputs[0][2]};
  if (properties.boolean("global")) return add_pooling(it, "AvgPool2d", image, image, {0, 0});
  if (pair_at(it, "padding") != Shape{0, 0}) refuse("its average leaves the padding out, and NIR's counts it");
  return add_pooling(it, "AvgPool2d", pair_at(it, "size"), pair_at(it, properties.has("stride") ? "stride" : "size"),
                     {0, 0});
}

Sum convolution(It it) {
  require_no_activation(it);
  const Pattern weights = it.values("weights");
  const std::optional<Pattern> bias = bias_of(it);
  const std::int64_t groups = it.node.properties.integer("groups");
  const Shape size = pair_at(it, "size");
  Shape input = it.inputs[0];
  Shape output = it.output;
  const bool is_1d = it.is_signal && size[0] == 1 && output[1] == 1 && pair_at(it, "padding")[0] == 0;
  if (!is_1d && !bias && groups == input[0] && groups == output[0] && pair_at(it, "dilation") == Shape{1, 1}) {
    const bool averages = weights.is(static_cast<float>(1 / static_cast<double>(element_count(size))));
    if (weights.is(1) || averages)
      return add_pooling(it, weights.is(1) ? "SumPool2d" : "AvgPool2d", size, pair_at(it, "stride"),
                         pair_at(it, "padding"));
  }
  if (groups > 1 || (!is_1d && size[0] != size[1])) {
    it.warnings.insert(
        fmt::format("the package nir 1.0 misjudges the shapes of a convolution with groups or an oblong kernel, as "
                    "'{}' is, so read the model with type_check=False",
                    it.node.address));
  }
  const auto sides = [&](const Shape& pair) { return is_1d ? whole_number_of(pair[1]) : whole_numbers_of(pair); };
  nir::Node node{is_1d ? "Conv1d" : "Conv2d"};
  Shape kernel{output[0], input[0] / groups, size[0], size[1]};
  node.parameters = {{"input_shape", sides({input[1], input[2]})}, {"stride", sides(pair_at(it, "stride"))},
                     {"padding", sides(pair_at(it, "padding"))},   {"dilation", sides(pair_at(it, "dilation"))},
                     {"groups", whole_number_of(groups)},          {"bias", floats_of(bias.value_or(0), {output[0]})}};
  for (Shape* shape : {&kernel, &input, &output}) {
    if (is_1d) shape->erase(shape->end() - 2);
  }
  node.parameters["weight"] = floats_of(weights, kernel);
  return it.builder.add(it.name, {std::move(node), input, output, it.feed()});
}

Sum batch_norm(It it) {
  require_no_activation(it);
  const double epsilon = it.node.properties.precise_number("epsilon");
  const Pattern gain = it.values("scale") /
                       combined([&](double variance) { return std::sqrt(variance + epsilon); }, it.values("variance"));
  const Model& model = it.simulation.model();
  const bool has_images = model.find_block(it.node.address + ".output")->holds_images();
  const auto for_each_value = [&](const Pattern& channels) {
    std::vector<double> values(element_count(it.output));
    for (std::size_t index = 0; index < values.size(); ++index)
      values[index] = channels[has_images ? index / (values.size() / channels.size()) : index];
    return Pattern(std::move(values));
  };
  return it.builder.scaled(it.name, it.input(0), for_each_value(gain), it.output, true) +
         Sum{{}, for_each_value(it.values("bias") - gain * it.values("mean"))};
}

Sum join(It it) {
  const std::string& operation = choice_of(it, "operation");
  if (operation != "add" && operation != "subtract")
    refuse("NIR joins signals only by adding them, and not by {}", operation);
  Sum sum = it.input(0);
  for (std::size_t port = 1; port < it.inputs.size(); ++port)
    sum = sum + it.builder.scaled(it.name, it.input(port), operation == "add" ? 1 : -1, it.output, true);
  return sum;
}

Sum delay(It it) {
  if (it.node.inputs[1] || !Pattern(it.node.properties.values("initial")).is(0))
    refuse("it does not start with zeros, as NIR's Delay does");
  return it.builder.add_delay(it.name, it.node.properties.integer("steps"), it.output, it.feed());
}

// A matrix for each delay that occurs.
Sum synapses(It it) {
  constexpr std::int64_t most_weights = 64'000'000;  // which take 2 GB on their way into the file
  if (spiking::is_plastic(it.node.properties)) refuse("its synapses run code at each spike, and NIR has no plasticity");
  const auto listed = [&](const char* block) { return it.simulation.read(it.node.address + "." + block); };
  const Array delay_block = listed("delay");
  const std::span<const std::int32_t> delays = delay_block.values<std::int32_t>();
  const std::set<std::int32_t> distinct(delays.begin(), delays.end());
  const Shape shape{it.output[0], element_count(it.inputs[0])};
  if (element_count(shape) > most_weights / std::max<std::int64_t>(std::ssize(distinct), 1)) {
    refuse("NIR has only dense matrices, and one of the shape {} for each of its {} would hold more than {} weights",
           shape_text(shape), counted(std::ssize(distinct), "delay"), with_commas(most_weights));
  }
  const Array pre = listed("pre");
  const Array post = listed("post");
  const Array weights = listed("weights");
  std::map<std::int32_t, std::vector<double>> matrices;
  for (const std::int32_t steps : distinct) matrices[steps].resize(element_count(shape));
  for (std::size_t index = 0; index < delays.size(); ++index) {
    matrices[delays[index]][post.values<std::int32_t>()[index] * shape[1] + pre.values<std::int32_t>()[index]] +=
        weights.values<float>()[index];
  }
  Sum sum;
  for (auto& [steps, matrix] : matrices) {
    const std::string name = distinct.size() > 1 ? fmt::format("{}_after_{}", it.name, steps) : it.name;
    const Sum delayed = it.builder.add_delay(name + "_delay", steps, {shape[1]}, it.feed());
    sum = sum + it.builder.add_matrix(name, Pattern(std::move(matrix)), shape, std::nullopt,
                                      [delayed] { return Sum(delayed); });
  }
  return sum;
}

}  // namespace

Pattern Layer::values(const std::string& block) const {
  const Graph& graph = simulation.model().graph;
  return Pattern(
      simulation.read(graph.nodes[weights_owner(graph, graph.by_address.at(node.address))].address + "." + block));
}

const LayerType* layer_type(const std::string& name) {
  static const std::map<std::string, LayerType> all{{"Dense", {dense}},
                                                    {"Convolution", {convolution}},
                                                    {"Pooling", {pooling}},
                                                    {"BatchNorm", {batch_norm}},
                                                    {"Activation", {activation}},
                                                    {"Dropout", {passed_on}},
                                                    {"Augment", {passed_on}},
                                                    {"Reshape", {passed_on}},
                                                    {"StopGradient", {passed_on}},
                                                    {"Join", {join}},
                                                    {"Delay", {delay, true}},
                                                    {"Synapses", {synapses, true}}};
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second;
}

}  // namespace ganglion::exchange::to_nir
