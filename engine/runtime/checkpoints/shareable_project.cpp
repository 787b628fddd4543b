#include "engine/runtime/checkpoints/shareable_project.hpp"

#include "base/hash.hpp"
#include "engine/project/expansion.hpp"
#include "formats/formula.hpp"

namespace ganglion {
namespace {

bool tells_of_the_machine(const std::string& path) {
  return path.starts_with('/') || path.starts_with("~/") || path.find("../..") != std::string::npos;
}

void strip_properties(yaml::Value& description, const std::vector<Property>& declared) {
  for (yaml::Entry& entry : description.entries) {
    const Property* property = find_named(declared, entry.key);
    if (property == nullptr) continue;
    const bool is_text = property->type == PropertyType::text;
    const std::string text = entry.value.text;
    if ((property->type == PropertyType::values && !entry.value.is_scalar()) || (is_text && entry.key == "text")) {
      entry.value = yaml::Value::scalar(
          fmt::format("(data with the checksum {:08x})", checksum(yaml::to_flow_text(entry.value))));
    } else if (property->type == PropertyType::code) {
      entry.value = yaml::Value::scalar(without_comments(text));
    } else if ((is_text || property->type == PropertyType::path) && tells_of_the_machine(text)) {
      const std::filesystem::path path(text);
      entry.value = yaml::Value::scalar((path.has_filename() ? path : path.parent_path()).filename().string());
    }
  }
}

void strip_nodes(yaml::Value& group, const Registry& registry) {
  yaml::Value* nodes = group.find("nodes");
  if (nodes == nullptr) return;
  for (yaml::Entry& node : nodes->entries) {
    const yaml::Value* name = node.value.find("type");
    const NodeType* type = name != nullptr ? find_type(registry, name->text) : nullptr;
    if (type != nullptr && type->nesting == Nesting::group) node.value.erase("file");
    if (type != nullptr) strip_properties(node.value, type->properties);
    strip_nodes(node.value, registry);
  }
}

// An entry that has moved carries its old lines, comments and all.
void forget_source(yaml::Value& value) {
  for (yaml::Value& item : value.items) forget_source(item);
  for (yaml::Entry& entry : value.entries) {
    entry.lines.clear();
    forget_source(entry.value);
  }
}

}  // namespace

Project shareable(const Project& project, const Registry& registry) {
  Diagnostics ignored("");
  yaml::Value tree = expand_project(project, registry, ignored).plain();
  tree.erase("editor");
  strip_properties(tree, project_properties());
  strip_nodes(tree, registry);
  forget_source(tree);
  return Project::from_text(yaml::to_block_text(tree), project.path());
}

}  // namespace ganglion
