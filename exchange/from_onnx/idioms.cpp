#include "exchange/from_onnx/idioms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "exchange/from_onnx/operation.hpp"

namespace ganglion::exchange {
namespace {

// Tensors go by their names. An empty name stands for no match, and matches nothing in turn.
class IdiomFinder {
 public:
  explicit IdiomFinder(const onnx::Graph& graph) : graph_(graph) {
    for (const onnx::Node& node : graph.nodes) {
      if (!node.outputs.empty() && !node.outputs[0].empty()) makers_[node.outputs[0]] = &node;
    }
  }

  std::optional<onnx::Node> operator_for(const std::string& result) const {
    for (const auto find :
         {&IdiomFinder::layer_norm, &IdiomFinder::rms_norm, &IdiomFinder::group_norm, &IdiomFinder::gelu}) {
      if (std::optional<onnx::Node> found = (this->*find)(result)) return found;
    }
    return std::nullopt;
  }

 private:
  using Pair = std::pair<std::string, std::string>;

  const onnx::Node* maker(const char* type, const std::string& tensor) const {
    const auto found = makers_.find(tensor);
    return found != makers_.end() && found->second->type == type ? found->second : nullptr;
  }

  std::string operand(const char* type, const std::string& tensor, std::size_t port = 0) const {
    const onnx::Node* node = maker(type, tensor);
    return node != nullptr && port < node->inputs.size() ? node->inputs[port] : "";
  }

  template <class T>
  static const T* attribute(const onnx::Node& node, const char* name) {
    const auto found = node.attributes.find(name);
    return found != node.attributes.end() ? std::get_if<T>(&found->second) : nullptr;
  }

  // PyTorch stores equal weights once, and hands them on through an Identity.
  const onnx::Tensor* constant(std::string tensor) const {
    if (maker("Identity", tensor) != nullptr) tensor = operand("Identity", tensor);
    if (const auto found = graph_.initializers.find(tensor); found != graph_.initializers.end())
      return found->second.get();
    const onnx::Node* node = maker("Constant", tensor);
    const auto* value = node != nullptr ? attribute<std::shared_ptr<const onnx::Tensor>>(*node, "value") : nullptr;
    return value != nullptr ? value->get() : nullptr;
  }

  // NaN unless it is one number.
  double number(const std::string& tensor) const {
    const onnx::Tensor* found = constant(tensor);
    return found != nullptr && found->values.size() == 1 && found->shape.size() <= 1 ? found->values[0] : std::nan("");
  }

  bool is_about(const std::string& tensor, double value) const { return std::abs(number(tensor) - value) < 2e-7; }

  // Of an operator that commutes: its computed operand, and then its stored one.
  Pair with_constant(const char* type, const std::string& tensor) const {
    const Pair both{operand(type, tensor, 0), operand(type, tensor, 1)};
    const auto is_stored = [&](const std::string& name) {
      return constant(name) != nullptr || constant(operand("Unsqueeze", name)) != nullptr;
    };
    return is_stored(both.second) ? both : is_stored(both.first) ? Pair{both.second, both.first} : Pair{};
  }

  bool is_vector(const std::string& tensor) const {
    return constant(tensor) != nullptr && constant(tensor)->shape.size() == 1;
  }

  // What the tensor is the mean of, along the last axis.
  std::string averaged(const std::string& tensor) const {
    const onnx::Node* node = maker("ReduceMean", tensor);
    if (node == nullptr) return "";
    const auto* axes = attribute<Shape>(*node, "axes");
    const auto* keeps = attribute<std::int64_t>(*node, "keepdims");
    const bool is_last = axes != nullptr ? *axes == Shape{-1} : number(operand("ReduceMean", tensor, 1)) == -1;
    return is_last && (keeps == nullptr || *keeps == 1) ? operand("ReduceMean", tensor) : "";
  }

  struct Normalized {
    std::string input;
    double epsilon = 0;
  };

  // x / sqrt(mean(x * x) + epsilon)
  Normalized over_its_root(const std::string& tensor) const {
    std::string input = operand("Div", tensor);
    std::string root = operand("Div", tensor, 1);
    if (input.empty()) {
      input = operand("Mul", tensor);
      root = operand("Reciprocal", operand("Mul", tensor, 1));
    }
    const auto [mean, epsilon] = with_constant("Add", operand("Sqrt", root));
    const std::string square = averaged(mean);
    const bool is_square = (operand("Pow", square) == input && number(operand("Pow", square, 1)) == 2) ||
                           (operand("Mul", square) == input && operand("Mul", square, 1) == input);
    return is_square && number(epsilon) > 0 ? Normalized{input, number(epsilon)} : Normalized{};
  }

  std::optional<onnx::Node> layer_norm(const std::string& result) const {
    const auto [scaled, bias] = with_constant("Add", result);
    const auto [plain, scale] = with_constant("Mul", scaled);
    const auto [centred, epsilon] = over_its_root(plain);
    const std::string input = operand("Sub", centred);
    if (input.empty() || averaged(operand("Sub", centred, 1)) != input || !is_vector(scale) || !is_vector(bias))
      return std::nullopt;
    return onnx::Node{"LayerNormalization", {input, scale, bias}, {}, {{"epsilon", epsilon}}};
  }

  std::optional<onnx::Node> rms_norm(const std::string& result) const {
    const auto [plain, scale] = with_constant("Mul", result);
    const auto [input, epsilon] = over_its_root(plain);
    if (input.empty() || !is_vector(scale)) return std::nullopt;
    return onnx::Node{"RMSNormalization", {input, scale}, {}, {{"epsilon", epsilon}}};
  }

  // PyTorch normalises each group as if it were one channel.
  std::optional<onnx::Node> group_norm(const std::string& result) const {
    const auto [scaled, bias] = with_constant("Add", result);
    const auto [plain, scale] = with_constant("Mul", scaled);
    const std::string normalized = operand("Reshape", plain);
    const auto holds_only = [&](std::size_t port, double only) {
      const onnx::Tensor* values = constant(operand("InstanceNormalization", normalized, port));
      return values != nullptr && std::ranges::count(values->values, only) == std::ssize(values->values);
    };
    const std::string grouped = operand("InstanceNormalization", normalized);
    const std::string input = operand("Reshape", grouped);
    if (input.empty() || !holds_only(1, 1) || !holds_only(2, 0)) return std::nullopt;
    return onnx::Node{likely_group_norm_type,
                      {input, scale, bias, grouped, plain},
                      {},
                      maker("InstanceNormalization", normalized)->attributes};
  }

  // The x of 1 + erf(x / sqrt(2)).
  std::string under_erf(const std::string& tensor) const {
    const auto [bent, one] = with_constant("Add", tensor);
    const std::string narrowed = operand("Erf", bent);
    if (number(one) != 1) return "";
    if (is_about(operand("Div", narrowed, 1), std::numbers::sqrt2)) return operand("Div", narrowed);
    const auto [input, factor] = with_constant("Mul", narrowed);
    return is_about(factor, 1 / std::numbers::sqrt2) ? input : "";
  }

  // Its three factors come in any order.
  std::optional<onnx::Node> gelu(const std::string& result) const {
    for (const std::size_t port : {0, 1}) {
      const std::string pair = operand("Mul", result, port);
      std::array factors{operand("Mul", pair, 0), operand("Mul", pair, 1), operand("Mul", result, 1 - port)};
      std::ranges::sort(factors);
      do {
        if (!factors[0].empty() && number(factors[1]) == 0.5 && under_erf(factors[2]) == factors[0])
          return onnx::Node{"Gelu", {factors[0]}};
      } while (std::ranges::next_permutation(factors).found);
    }
    return std::nullopt;
  }

  const onnx::Graph& graph_;
  std::map<std::string, const onnx::Node*> makers_;
};

}  // namespace

onnx::Model with_idioms_as_operators(onnx::Model model) {
  const IdiomFinder finder(model.graph);
  std::vector<onnx::Node> nodes = model.graph.nodes;
  for (onnx::Node& node : nodes) {
    if (model.producer == "pytorch") node.attributes[pytorch_mark] = std::int64_t{1};
    if (node.outputs.size() != 1) continue;
    if (const std::optional<onnx::Node> found = finder.operator_for(node.outputs[0]))
      node = {found->type, found->inputs, node.outputs, found->attributes, node.name};
  }
  model.graph.nodes = std::move(nodes);
  return model;
}

}  // namespace ganglion::exchange
