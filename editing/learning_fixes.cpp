// What keeps a loss from training its layers: no network around them, or a last layer that does not fit the targets.
#include "base/text.hpp"
#include "editing/fixes.hpp"
#include "editing/node_edits.hpp"
#include "engine/model/upstream.hpp"

namespace ganglion::editing {
namespace {

bool is_a_loss(const Node& node) { return node.type != nullptr && node.type->traits.has_objective; }

bool is_a_layer(const Model& model, NodeId id) {
  const auto is_weight = [&](BlockId block) { return model.blocks[block].role == Role::weight; };
  return !model.nodes[id].source && std::ranges::any_of(model.nodes[id].blocks, is_weight);
}

// The nodes beside the loss that lead from a layer to any loss there. Empty if a unit already holds a layer of those.
std::vector<std::string> loose_nodes(const Model& model, const Node& loss) {
  const Graph& graph = model.graph;
  std::vector<NodeId> losses;
  for (NodeId id = 1; id < std::ssize(graph.nodes); ++id) {
    if (graph.nodes[id].parent == loss.parent && is_a_loss(graph.nodes[id])) losses.push_back(id);
  }
  std::set<std::string> members;
  for (const NodeId id : upstream_of(graph, losses)) {
    if (std::ranges::none_of(upstream_of(graph, {id}), [&](NodeId other) { return is_a_layer(model, other); }))
      continue;
    NodeId outer = id;
    while (outer != root_node && graph.nodes[outer].parent != loss.parent) outer = graph.nodes[outer].parent;
    if (outer == root_node || graph.nodes[id].unit != root_node) return {};
    members.insert(graph.nodes[outer].address);
  }
  if (!members.contains(loss.address)) return {};
  return {members.begin(), members.end()};
}

std::optional<Fix> network_fix(const Revision& revision, const Node& loss) {
  const Model& model = *revision.model;
  // With loaded weights, or without its gradient, a loss may be meant only to judge.
  if (!model.nodes[model.graph.by_address.at(loss.address)].built || loss.tasks_off.contains("backward") ||
      model.graph.nodes[root_node].properties.has("weights"))
    return std::nullopt;
  const std::vector<std::string> nodes = loose_nodes(model, loss);
  if (nodes.empty()) return std::nullopt;
  return Fix{"Put the layers and the loss in a Network", [nodes](Draft& draft) {
               const std::string network = group_nodes(draft, nodes, *find_type(draft.registry(), "Network"));
               set_property(draft, network + ".optimizer", "adam");
             }};
}

const Block* block_at_port(const Model& model, const Node& node, std::size_t port) {
  if (port >= node.inputs.size() || !node.inputs[port]) return nullptr;
  return model.find_block(model.graph.nodes[node.inputs[port]->source].address + "." + node.inputs[port]->block);
}

bool has_whole_units(const Node& layer) {
  const Property* units = find_named(layer.type->properties, "units");
  return units != nullptr && units->type == PropertyType::integer && layer.properties.has("units");
}

// 0 unless the targets are classes. Whole numbers are taken for such if the loss or the layer is set up for that.
std::int64_t classes_of_targets(const Block& target, std::int64_t units, bool wants_classes) {
  constexpr int most_unnamed_classes = 10'000;
  if (target.classes) return std::ssize(*target.classes);
  if (target.shape.back() > 1 || !target.range || !target.range->holds_indices(most_unnamed_classes)) return 0;
  const auto count = static_cast<std::int64_t>(target.range->most) + 1;
  return wants_classes || (units > 1 && units == count) ? count : 0;
}

std::optional<Fix> last_layer_fix(const Model& model, const Node& loss) {
  const Block* input = block_at_port(model, loss, 0);
  const Block* target = block_at_port(model, loss, 1);
  const Property* kinds = find_named(loss.type->properties, "kind");
  if (input == nullptr || target == nullptr || kinds == nullptr || !loss.properties.has("kind")) return std::nullopt;
  const Node& layer = model.graph.nodes[loss.inputs[0]->source];
  const std::int64_t units = input->shape.back();
  if (input->size() / units != target->size() / target->shape.back()) return std::nullopt;

  const std::string kind = kinds->choices.at(loss.properties.integer("kind"));
  const bool wants_classes = kind == "cross_entropy" || kind == "softmax_cross_entropy";
  const std::int64_t classes = classes_of_targets(*target, units, wants_classes);
  const bool has_indices = classes > 1 && target->shape.back() == 1;
  if (has_indices && classes == 2 && units == 1 && !wants_classes) return std::nullopt;  // a yes or a no

  std::vector<std::pair<std::string, std::string>> settings;
  std::vector<std::string> parts;
  const std::int64_t needed = has_indices ? classes : target->shape.back();
  // Some classes may have no rows, so spare units are no fault.
  if (units < needed || (units > needed && !(has_indices && wants_classes))) {
    if (!has_whole_units(layer) || layer.properties.integer("units") != units) return std::nullopt;
    settings.emplace_back(layer.address + ".units", std::to_string(needed));
    parts.push_back(fmt::format("give '{}' {}", split_address(layer.address).second, counted(needed, "unit")));
  }
  if (has_indices && !wants_classes) {
    const bool has_softmax = model.nodes[loss.inputs[0]->source].results.last_function == "softmax";
    settings.emplace_back(loss.address + ".kind", has_softmax ? "cross_entropy" : "softmax_cross_entropy");
    parts.push_back("use " + settings.back().second);
  }
  if (parts.empty()) return std::nullopt;
  return Fix{parts.size() == 1 ? parts[0] : parts[0] + " and " + parts[1], [settings](Draft& draft) {
               for (const auto& [address, text] : settings) set_property(draft, address, text);
             }};
}

}  // namespace

std::vector<Fix> learning_fixes(const Revision& revision, const std::string& address) {
  const Node* loss = revision.find_node(address);
  std::vector<Fix> fixes;
  if (loss == nullptr || !is_a_loss(*loss)) return fixes;
  for (const std::optional<Fix>& fix : {last_layer_fix(*revision.model, *loss), network_fix(revision, *loss)}) {
    if (fix) fixes.push_back(*fix);
  }
  return fixes;
}

}  // namespace ganglion::editing
