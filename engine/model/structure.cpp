#include "engine/model/structure.hpp"

namespace ganglion {
namespace {

void forget_live_values(yaml::Value& group, const std::string& prefix, const Registry& registry, const Model& model) {
  yaml::Value* nodes = group.find("nodes");
  if (nodes == nullptr) return;
  for (yaml::Entry& node : nodes->entries) {
    forget_live_values(node.value, prefix + node.key + "/", registry, model);
    const yaml::Value* name = node.value.find("type");
    const NodeType* type = name != nullptr ? find_type(registry, name->text) : nullptr;
    const auto id = model.graph.by_address.find(prefix + node.key);
    if (type == nullptr || id == model.graph.by_address.end()) continue;
    for (const Property& property : type->properties) {
      if (property.live) node.value.erase(property.name);
    }
    yaml::Value* constants = node.value.find("constants");
    for (const std::string& live : model.nodes[id->second].live_constants) {
      if (constants != nullptr) constants->set(live, {});
    }
  }
}

}  // namespace

std::string structure_of(yaml::Value plain, const Registry& registry, const Model& model) {
  plain.erase("editor");
  forget_live_values(plain, "", registry, model);
  return yaml::to_flow_text(plain);
}

}  // namespace ganglion
