#include "exchange/to_onnx/writer.hpp"

#include <algorithm>

namespace ganglion::exchange {

Names GraphWriter::add_with_outputs(const std::string& type, const Names& inputs, const onnx::Attributes& attributes,
                                    int outputs) {
  Names names(outputs);
  for (std::string& name : names) name = fresh_name();
  graph.nodes.push_back({type, inputs, names, attributes, names[0]});
  return names;
}

std::string GraphWriter::store(onnx::Tensor tensor) {
  return graph.initializers.emplace(fresh_name(), std::make_shared<const onnx::Tensor>(std::move(tensor))).first->first;
}

std::string GraphWriter::store(const std::string& name, const Shape& shape, std::span<const float> values) {
  onnx::Tensor tensor{shape, {values.begin(), values.end()}};
  const auto earlier = graph.initializers.find(name);
  if (earlier == graph.initializers.end()) {
    graph.initializers[name] = std::make_shared<const onnx::Tensor>(std::move(tensor));
  } else if (earlier->second->shape != shape) {
    return store(std::move(tensor));
  }
  return name;
}

std::string GraphWriter::number(double value) { return store({{}, {value}}); }

std::string GraphWriter::integer(std::int64_t value) {
  return store({{}, {static_cast<double>(value)}, onnx::Kind::whole});
}

std::string GraphWriter::cast(const std::string& tensor, onnx::Kind to) {
  constexpr std::int64_t float_type = 1;
  constexpr std::int64_t int64_type = 7;
  return add("Cast", {tensor}, {{"to", to == onnx::Kind::real ? float_type : int64_type}});
}

std::string GraphWriter::integers(const Shape& values) {
  return store({{std::ssize(values)}, {values.begin(), values.end()}, onnx::Kind::whole});
}

std::string GraphWriter::reshaped(const std::string& tensor, Shape sample) {
  sample.insert(sample.begin(), 0);
  return add("Reshape", {tensor, integers(sample)});
}

std::string GraphWriter::range(const std::string& tensor, std::int64_t axis, std::int64_t first, std::int64_t end) {
  return add("Slice", {tensor, integers({first}), integers({end}), integers({axis})});
}

Names GraphWriter::scan(const Names& starts, const Names& sequences, const std::function<Names(const Names&)>& step) {
  Names inputs = starts;
  inputs.insert(inputs.end(), sequences.begin(), sequences.end());

  // The body's nodes are written as usual and then moved. Its constants stay outside, where it can see them.
  const std::ptrdiff_t first = std::ssize(graph.nodes);
  onnx::Graph body{.name = fresh_name()};
  Names given(inputs.size());
  for (std::string& name : given) body.inputs.push_back({.name = name = fresh_name()});
  const Names results = step(given);
  for (const std::string& result : results) body.outputs.push_back({.name = add("Identity", {result})});
  body.nodes.assign(graph.nodes.begin() + first, graph.nodes.end());
  graph.nodes.resize(first);

  return add_with_outputs("Scan", inputs,
                          {{"body", std::make_shared<const onnx::Graph>(std::move(body))},
                           {"num_scan_inputs", std::ssize(sequences)},
                           {"scan_input_axes", Shape(sequences.size(), 1)},
                           {"scan_output_axes", Shape(results.size() - starts.size(), 1)}},
                          static_cast<int>(results.size()));
}

std::string Exported::choice(const std::string& property) const {
  return find_named(node.type->properties, property)->choices.at(properties().integer(property));
}

std::string Exported::address_of(const std::string& weight) const {
  const Node* owner = &node;
  while (owner->references.contains("share")) owner = &simulation.model().graph.nodes[owner->references.at("share")];
  return owner->address + "." + weight;
}

std::string Exported::weight(const std::string& name, const Shape& shape) const {
  const Array array = values(name);
  return writer.store(address_of(name), shape.empty() ? array.shape : shape, array.values<float>());
}

std::string Exported::as_rows(std::size_t port) const {
  return results.is_image(input_shapes[port]) ? writer.add("Flatten", {inputs[port]}) : inputs[port];
}

std::string Exported::along_rows(std::size_t port, std::size_t rank) const {
  Shape shape(rank, 1);
  shape[0] = -1;
  return writer.add("Reshape", {inputs[port], writer.integers(shape)});
}

Names Exported::states(const Names& names, const Shape& shape) const {
  const std::vector<Port>& ports = node.type->ports;
  const std::size_t from_end = ports.back().name == "length" ? 2 : 1;
  const std::size_t port = inputs.size() - from_end;
  const bool has_reset = ports[ports.size() - from_end].kind == PortKind::signal && !inputs[port].empty();
  const std::string is_reset =
      has_reset ? writer.add("Greater", {along_rows(port, shape.size()), writer.number(0.5)}) : "";
  Names tensors;
  for (const std::string& name : names) {
    const std::string given = writer.states.emplace_back(GraphWriter::State{node.address + "." + name, shape, {}}).name;
    tensors.push_back(has_reset ? writer.add("Where", {is_reset, writer.number(0), given}) : given);
  }
  return tensors;
}

void Exported::keep(const std::string& state, const std::string& next) const {
  std::ranges::find(writer.states, node.address + "." + state, &GraphWriter::State::name)->next = next;
}

std::string Exported::activated(const std::string& tensor) const {
  static const std::map<std::string, std::string> operators{{"sigmoid", "Sigmoid"},
                                                            {"tanh", "Tanh"},
                                                            {"relu", "Relu"},
                                                            {"elu", "Elu"},
                                                            {"softplus", "Softplus"},
                                                            {"softmax", "Softmax"},
                                                            {"log_softmax", "LogSoftmax"}};
  static const std::map<std::string, std::string> formulas{{"identity", "x"},
                                                           {"gelu", "0.5 * x * (1 + erf(x * 0.70710678))"},
                                                           {"silu", "x * sigmoid(x)"},
                                                           {"gaussian", "exp(-x * x)"},
                                                           {"lecun_tanh", "1.7159 * tanh(x * 0.66666667)"}};
  const std::string name = choice("activation");
  if (name == "leaky_relu") return writer.add("LeakyRelu", {tensor}, {{"alpha", properties().precise_number("slope")}});
  // Its square would overflow, long after the curve has reached 1.
  if (name == "rational_sigmoid") {
    return add_formula(writer, "x / (1 + sqrt(1 + x * x))",
                       {{"x", add_formula(writer, "clamp(x, -1e9, 1e9)", {{"x", tensor}})}});
  }
  return operators.contains(name) ? writer.add(operators.at(name), {tensor})
                                  : add_formula(writer, formulas.at(name), {{"x", tensor}});
}

std::string Exported::linear(const std::string& rows, const std::string& prefix, bool with_bias) const {
  const std::string product = writer.add("MatMul", {rows, writer.add("Transpose", {weight(prefix + "weights")})});
  return with_bias ? writer.add("Add", {product, weight(prefix + "bias")}) : product;
}

std::string Exported::normalized(const std::string& rows, const std::string& prefix) const {
  std::map<std::string, std::string> names{{"x", rows},
                                           {"epsilon", writer.number(properties().precise_number("epsilon"))}};
  for (const char* name : {"scale", "bias", "mean", "variance"}) names[name] = weight(prefix + name);
  return add_formula(writer, "(x - mean) * (scale / sqrt(variance + epsilon)) + bias", names);
}

}  // namespace ganglion::exchange
