#include "exchange/from_onnx/translation.hpp"

#include <algorithm>

#include <fmt/ranges.h>
#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/model/node_builder.hpp"
#include "exchange/from_onnx/state.hpp"

namespace ganglion::exchange {
namespace {

// Numbers that stand in for texts mean nothing to arithmetic.
void require_numbers(const onnx::Node& node, const Operation& operation) {
  static const std::set<std::string> movers{"Identity", "Reshape", "Flatten", "Squeeze",
                                            "ai.onnx.ml.ArrayFeatureExtractor"};
  for (std::size_t port = movers.contains(node.type) ? 1 : 0; port < node.inputs.size(); ++port) {
    if (operation.has_input(port) && operation.input(port).kind == onnx::Kind::other)
      refuse("{} is no tensor of numbers", quoted_start(node.inputs[port]));
  }
}

std::string shape_option(const onnx::Port& input) {
  return fmt::format("the shape {}=SIZES (--shape)", printable(input.name));
}

}  // namespace

const Translators& translators() {
  static const Translators all = [] {
    Translators merged;
    for (const auto group :
         {arithmetic_operators, cast_operators, shape_operators, gather_operators, layer_operators, image_operators,
          padding_operators, recurrent_operators, attention_operators, ml_operators})
      merged.merge(group());
    return merged;
  }();
  return all;
}

std::vector<const onnx::Node*> needed_nodes(const onnx::Graph& graph) {
  std::set<std::string> wanted;
  for (const onnx::Port& output : graph.outputs) wanted.insert(output.name);
  std::vector<const onnx::Node*> needed;
  std::set<std::string> missing;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::none_of(node->outputs,
                             [&](const std::string& name) { return !name.empty() && wanted.contains(name); }))
      continue;
    wanted.insert(node->inputs.begin(), node->inputs.end());
    needed.push_back(&*node);
    if (!translators().contains(node->type)) missing.insert(node->type);
  }
  if (!missing.empty())
    refuse("Ganglion has no nodes for the operator{} {}", missing.size() > 1 ? "s" : "", fmt::join(missing, ", "));
  std::ranges::reverse(needed);
  return needed;
}

Blueprint Translation::run(const std::vector<const onnx::Node*>& nodes) {
  std::set<std::string> read;
  for (const onnx::Node* node : nodes) {
    read.insert(node->inputs.begin(), node->inputs.end());
    for (const std::string& name : node->inputs) readers_[name] += node->type == "Shape" ? 0 : 1;
  }
  for (const onnx::Port& output : model_.graph.outputs) ++readers_[*read.insert(output.name).first];
  for (const onnx::Port& input : model_.graph.inputs) {
    if (read.contains(input.name)) add_input(input);
  }
  for (const onnx::Node* node : nodes) {
    try {
      translate(*node);
    } catch (const InputError& error) {
      refuse("{} {}: {}{}", node->type, quoted_start(node->name.empty() ? node->outputs[0] : node->name), error.what(),
             guessed_sizes_);
    }
    ++nodes_done_;
  }
  for (const onnx::Port& output : model_.graph.outputs) add_output(output);
  return std::move(blueprint_);
}

Shape Translation::settle_sizes(const onnx::Port& port, Shape sample) {
  constexpr std::int64_t usual_steps = 16;
  constexpr std::int64_t usual_pixels = 224;
  if (const auto given = samples_.find(port.name); given != samples_.end()) {
    if (!std::ranges::equal(sample, given->second,
                            [](std::int64_t own, std::int64_t size) { return own == size || own == onnx::free_size; }))
      refuse("a sample of its input {} is {}, where -1 is free, so it cannot be {}", quoted_start(port.name),
             shape_text(sample), shape_text(given->second));
    return given->second;
  }
  if (std::ranges::count(sample, onnx::free_size) == 0) return sample;
  std::ranges::replace(sample, onnx::free_size, sample.size() == 3 ? usual_pixels : usual_steps);
  const std::string guess = fmt::format("the input {} has free sizes, so a sample is taken to be {}; {} gives others",
                                        quoted_start(port.name), shape_text(sample), shape_option(port));
  blueprint_.warn(guess);
  guessed_sizes_ = " (" + guess + ")";
  return sample;
}

void Translation::add_input(const onnx::Port& port) {
  if (port.kind == onnx::Kind::other)
    refuse("its input {} is no tensor of a type that a Dataset gives", quoted_start(port.name));
  const bool has_batch = guess_.axis != no_batch_axis;
  Shape sample = port.shape;
  if (!port.has_shape) {
    if (!samples_.contains(port.name) || guess_.axis > 0)
      refuse("its input {} has no shape, so it needs {} of a sample", quoted_start(port.name), shape_option(port));
    sample = Shape(samples_.at(port.name).size() + (has_batch ? 1 : 0), onnx::free_size);
  }
  const int axis = has_batch ? batch_axis_of_first_state(model_.graph, port.name).value_or(guess_.axis) : no_batch_axis;
  if (has_batch) {
    if (axis >= std::ssize(sample) || (sample[axis] != onnx::free_size && sample[axis] != guess_.size))
      refuse("its inputs have no batch in common");
    sample.erase(sample.begin() + axis);
  }
  if (axis != guess_.axis)
    blueprint_.warn(
        fmt::format("the first state {} has the batch on axis {}; the project's data and results have it first",
                    quoted_start(port.name), axis));
  sample = settle_sizes(port, sample);
  if (element_count(sample) == 0) refuse("its input {} is empty", quoted_start(port.name));
  NodeBuilder::require_size(port.name, sample);

  const Shape stored = sample.empty() ? Shape{1} : sample;
  Value value{.shape = sample,
              .kind = port.kind,
              .type = port.type,
              .source = is_state(model_.graph, port.name) ? add_delay(blueprint_, port, guess_, stored)
                                                          : blueprint_.add_data(stored)};
  if (has_batch) value = with_axes(value, {axis});
  if (has_batch && guess_.size > 1) value.batch_axis = axis;
  values_[port.name] = value;
}

Value Translation::value_of(const std::string& name) {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  const auto stored = model_.graph.initializers.find(name);
  if (stored == model_.graph.initializers.end())
    refuse("Ganglion does not compute {}, or nothing in the model does", quoted_start(name));
  const auto& tensor = stored->second;
  if (tensor->shape == Shape{std::ssize(tensor->texts)} && !tensor->texts.empty())
    return numbers_for_classes(blueprint_, tensor->texts);
  if (tensor->kind == onnx::Kind::other) refuse("{} is no tensor of numbers", quoted_start(name));
  return {.shape = tensor->shape,
          .kind = tensor->kind,
          .type = tensor->type,
          .constant = {tensor, &tensor->values},
          .initializer = name};
}

void Translation::translate(const onnx::Node& node) {
  Operation operation{blueprint_, node, model_.opset, guess_.size, {}};
  for (const std::string& name : node.inputs)
    operation.inputs.push_back(name.empty() ? std::nullopt : std::optional(value_of(name)));
  require_numbers(node, operation);
  std::vector<Value> outputs = translators().at(node.type)(operation);
  for (std::size_t port = 0; port < std::min(outputs.size(), node.outputs.size()); ++port) {
    Value& output = outputs[port];
    if (output.shape.size() > limits::axes) refuse("its result has more than {} axes", limits::axes);
    if (!output.constant) NodeBuilder::require_size("output", output.shape);
    output.has_one_reader = output.has_one_reader && readers_[node.outputs[port]] == 1;
    values_[node.outputs[port]] = std::move(output);
  }
}

void Translation::add_output(const onnx::Port& port) {
  const Value value = value_of(port.name);
  if (value.constant) refuse("its output {} does not depend on its input", quoted_start(port.name));
  if (port.kind == onnx::Kind::other && value.kind != onnx::Kind::other)
    refuse("its output {} is of a type that Ganglion cannot round its floats to", quoted_start(port.name));
  if (const std::string state = state_before(model_.graph, port.name); !state.empty())
    return feed_delay(blueprint_, values_.at(state).source, value.source);
  Shape sample = value.shape;
  // With a batch of one the axis is not followed, and is taken to lie where it did in the input.
  const int axis = value.batch_axis != no_batch_axis ? value.batch_axis : guess_.axis < value.rank() ? guess_.axis : 0;
  if (axis != no_batch_axis && axis < value.rank() && sample[axis] == 1) sample.erase(sample.begin() + axis);
  // A classifier gives its labels first, and they have no gradient.
  const bool holds_reals =
      value.kind == onnx::Kind::real || (value.kind == onnx::Kind::other && value.type == ElementType::f32);
  if (holds_reals && !std::exchange(has_real_result_, true)) blueprint_.learned_result = blueprint_.results().size();
  blueprint_.add_result(blueprint_.reshaped(value.source, sample.empty() ? Shape{1} : sample));
}

}  // namespace ganglion::exchange
