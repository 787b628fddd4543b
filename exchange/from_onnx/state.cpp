#include "exchange/from_onnx/state.hpp"

#include <algorithm>

#include "exchange/state_names.hpp"

namespace ganglion::exchange {
namespace {

// Of a recurrent operator. The reset and the mark are our own.
constexpr std::size_t first_state_port = 5;
constexpr std::size_t reset_port = 8;
constexpr const char* stateful_mark = "ganglion.stateful";

bool is_recurrent(const onnx::Node& node) { return node.type == "LSTM" || node.type == "GRU" || node.type == "RNN"; }

struct CarriedState {
  std::string input;
  std::string reset;  // empty without one
};

class StateFinder {
 public:
  explicit StateFinder(const onnx::Graph& graph) : graph_(graph) {
    for (const onnx::Node& node : graph.nodes) {
      if (!node.outputs.empty()) makers_[node.outputs[0]] = &node;
    }
  }

  // The layer's state of this index, if it goes in and out as an export writes it.
  std::optional<CarriedState> find(const onnx::Node& layer, std::size_t index) const {
    if (layer.inputs.size() <= first_state_port + index || layer.outputs.size() <= index + 1) return std::nullopt;
    CarriedState state{operand("Unsqueeze", layer.inputs[first_state_port + index]), ""};
    if (is_zero(operand("Where", state.input, 1)))
      state = {operand("Where", state.input, 2), operand("Where", state.input, 0)};
    if (!is_state(graph_, state.input)) return std::nullopt;
    const std::string last = operand("Squeeze", operand("Identity", state.input + next_state_ending));
    return !last.empty() && last == layer.outputs[index + 1] ? std::optional(state) : std::nullopt;
  }

 private:
  // Empty unless an operator of this type makes the tensor.
  std::string operand(const char* type, const std::string& tensor, std::size_t port = 0) const {
    const auto maker = makers_.find(tensor);
    const bool is_made = maker != makers_.end() && maker->second->type == type && port < maker->second->inputs.size();
    return is_made ? maker->second->inputs[port] : "";
  }

  bool is_zero(const std::string& tensor) const {
    const auto stored = graph_.initializers.find(tensor);
    return stored != graph_.initializers.end() && stored->second->values == std::vector<double>{0};
  }

  const onnx::Graph& graph_;
  std::map<std::string, const onnx::Node*> makers_;
};

}  // namespace

onnx::Model with_state_in_layers(onnx::Model model) {
  const StateFinder finder(model.graph);
  for (onnx::Node& node : model.graph.nodes) {
    if (!is_recurrent(node) || node.attributes.contains("direction")) continue;
    const std::optional<CarriedState> hidden = finder.find(node, 0);
    const std::optional<CarriedState> cells = node.type == "LSTM" ? finder.find(node, 1) : hidden;
    if (!hidden || !cells || hidden->reset != cells->reset) continue;
    node.inputs.resize(reset_port + 1);
    node.inputs[first_state_port] = node.inputs[first_state_port + 1] = "";
    node.inputs[reset_port] = hidden->reset;
    node.attributes[stateful_mark] = std::int64_t{1};
    std::erase_if(model.graph.outputs, [&](const onnx::Port& port) {
      return port.name == hidden->input + next_state_ending || port.name == cells->input + next_state_ending;
    });
  }
  return model;
}

void keep_state_in(const std::string& layer, const Operation& operation) {
  if (!operation.has(stateful_mark)) return;
  if (operation.has_input(reset_port)) {
    const Value& reset = operation.input(reset_port);
    if (reset.size() != 1) refuse("it resets only a part of its state");
    if (reset.constant && reset.constant->front() != 0) return;
    if (!reset.constant) operation.blueprint.part(layer).inputs.push_back(reset.source.name);
  }
  operation.blueprint.set(layer, {"stateful", "true"});
}

bool is_state(const onnx::Graph& graph, const std::string& input) {
  const auto given = std::ranges::find(graph.inputs, input, &onnx::Port::name);
  const auto next = std::ranges::find(graph.outputs, input + next_state_ending, &onnx::Port::name);
  return given != graph.inputs.end() && given != graph.inputs.begin() && next != graph.outputs.end() &&
         given->has_shape && given->shape == next->shape;
}

std::optional<int> batch_axis_of_first_state(const onnx::Graph& graph, const std::string& input) {
  std::set<std::string> parts{input};
  for (const onnx::Node& node : graph.nodes) {
    const auto reads_part = [&](std::size_t port) {
      return port < node.inputs.size() && !node.inputs[port].empty() && parts.contains(node.inputs[port]);
    };
    if (reads_part(0) && (node.type == "Slice" || node.type == "Split" || node.type == "Identity"))
      parts.insert(node.outputs.begin(), node.outputs.end());
    if (!is_recurrent(node) || (!reads_part(first_state_port) && !reads_part(first_state_port + 1))) continue;
    const auto layout = node.attributes.find("layout");
    return layout != node.attributes.end() && layout->second == onnx::Attribute(std::int64_t{1}) ? 0 : 1;
  }
  return std::nullopt;
}

std::string state_before(const onnx::Graph& graph, const std::string& output) {
  const std::string input = output.substr(0, output.rfind(next_state_ending));
  return output == input + next_state_ending && is_state(graph, input) ? input : "";
}

Source add_delay(Blueprint& blueprint, const onnx::Port& port, const BatchGuess& guess, const Shape& sample) {
  Shape shape = sample;
  shape.insert(shape.begin(),
               guess.axis != no_batch_axis && port.shape[guess.axis] != onnx::free_size ? guess.size : 1);
  return {blueprint.add(port.name, "Delay", {}, {{"shape", shape}}), sample};
}

void feed_delay(Blueprint& blueprint, const Source& delay, const Source& next) {
  const std::string wire = blueprint.reshaped(next, delay.sample).name;
  blueprint.part(delay.name).inputs = {wire};
}

}  // namespace ganglion::exchange
