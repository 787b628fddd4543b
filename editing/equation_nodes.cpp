#include "editing/equation_nodes.hpp"

#include <algorithm>

#include "editing/moves.hpp"
#include "formats/formula.hpp"

namespace ganglion::editing {
namespace {

constexpr const char* example_with_input = R"(
constants: {n: 8}
weights:
  W: {shape: [width(x), n]}
code: |
  # A layer of n units.
  y = tanh(x @ W)
outputs: [y]
)";

constexpr const char* example_without_input = R"(
constants: {leak: 0.9}
state:
  v: {shape: [4]}
code: |
  # Noise adds up, and fades.
  v = leak * v + normal(v)
outputs: [v]
)";

}  // namespace

bool has_equations(const NodeType* type) {
  return type != nullptr && std::ranges::count(type->properties, PropertyType::code, &Property::type) > 0;
}

bool is_generated(const Model& model, const Block& block) {
  const auto node = model.graph.by_address.find(node_of(block.address));
  return node != model.graph.by_address.end() && has_equations(model.graph.nodes[node->second].base_type()) &&
         !is_formula_name(member_of(block.address));
}

const Block* weight_served_by(const Model& model, const Block& block) {
  if (block.role != Role::state && block.role != Role::delta) return nullptr;
  const std::string& address = block.address;
  for (std::size_t end = address.rfind('_'); end != std::string::npos && end > address.find('.');
       end = address.rfind('_', end - 1)) {
    const Block* weight = model.find_block(address.substr(0, end));
    if (weight != nullptr && weight->role == Role::weight && weight->shape == block.shape) return weight;
  }
  return nullptr;
}

yaml::Value example_equations(const NodeType& type, bool has_input) {
  return yaml::parse("type: " + type.name + (has_input ? example_with_input : example_without_input));
}

}  // namespace ganglion::editing
