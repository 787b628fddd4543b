#include "editing/equation_nodes.hpp"

#include <algorithm>

#include "editing/inputs.hpp"
#include "editing/moves.hpp"
#include "editing/node_text.hpp"
#include "engine/project/type_file.hpp"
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

constexpr const char* example_world = R"(
copies: 16
limit: 100
actions: 2
state:
  x: uniform() - 0.5
code: |
  # A step to the left or to the right. The goal is on the right.
  x += where(action == 1, 0.1, -0.1)
  reward = x > 1
  terminal = abs(x) > 1
picture:
  shapes:
    - circle: [x, 0, 0.1]
)";

}  // namespace

bool has_equations(const NodeType* type) {
  return is_plain_equations(type != nullptr && type->file ? &type->file->base : type);
}

bool is_plain_equations(const NodeType* type) {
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
  if (type.traits.is_world) return yaml::parse("type: " + type.name + example_world);
  return yaml::parse("type: " + type.name + (has_input ? example_with_input : example_without_input));
}

void make_local(Draft& draft, const std::string& node) {
  draft.require_own(node);
  const NodeType* type = draft.node(node).type;
  if (!has_equations(type) || !type->file) refuse("'{}' has no equations from a file", node);
  yaml::Value plain = plain_node(*type, type->file->tree, draft.description(node));
  // A port without a wire stays as an open socket. If it is optional it counts as 0 instead.
  for (const Port& port : type->file->base.names_its_inputs ? type->ports : std::vector<Port>{}) {
    const std::string& name = port.name;
    yaml::Value& constants = plain.map_at("constants", true);
    const yaml::Value* inputs = plain.find("inputs");
    if ((inputs != nullptr && inputs->find(name) != nullptr) || constants.find(name) != nullptr) continue;
    if (!port.optional) {
      plain.map_at("inputs", true).set(name, {});
    } else if (mentions(draft.node(node), name)) {
      constants.set(name, yaml::Value::scalar("0"));
    }
  }
  // The code comes after what it uses, as one would write it.
  std::ranges::stable_sort(plain.entries, {}, [](const yaml::Entry& entry) {
    return entry.key == "code"                                ? 1
           : entry.key == "rule" || entry.key == "observe"    ? 2
           : entry.key == "outputs" || entry.key == "picture" ? 3
                                                              : 0;
  });
  std::erase_if(plain.entries,
                [](const yaml::Entry& entry) { return entry.value.is_map() && entry.value.entries.empty(); });
  replace_node_text(draft, node, yaml::to_block_text(plain));
}

}  // namespace ganglion::editing
