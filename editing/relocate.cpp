#include "editing/relocate.hpp"

#include "base/files.hpp"
#include "editing/revision.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/type_file.hpp"

namespace ganglion::editing {

namespace fs = std::filesystem;

static std::vector<std::string> keys_of_paths(const Node& node, const yaml::Value& written) {
  std::vector<std::string> keys;
  if (written.find("type") != nullptr && is_type_path(written.find("type")->text)) keys.emplace_back("type");
  if (node.type == nullptr && !node.address.empty()) return keys;
  for (const Property& property : node.type != nullptr ? node.type->properties : project_properties()) {
    if (property.type == PropertyType::path) keys.push_back(property.name);
  }
  return keys;
}

Project relocated(const Project& project, const Registry& registry, const fs::path& path, const FileChoice& choose) {
  const fs::path old_folder = fs::absolute(project.path()).parent_path();
  const auto moved = [&](const yaml::Value* value) -> std::optional<yaml::Value> {
    if (value == nullptr || value->text.empty() || fs::path(value->text).is_absolute()) return std::nullopt;
    std::error_code is_missing;
    const fs::path file = fs::canonical(old_folder / value->text, is_missing);
    if (is_missing) return std::nullopt;
    return yaml::Value::scalar(path_from(path.parent_path(), choose ? choose(file) : file).string());
  };
  Project result = project;
  const auto relocate = [&](const Node& node, const std::string& address) {
    const yaml::Value* own = find_description(project.tree(), address);
    if (own == nullptr || is_same_file(old_folder, path.parent_path())) return;
    for (const std::string& key : keys_of_paths(node, *own)) {
      if (const std::optional<yaml::Value> value = moved(own->find(key))) result.node_at(address).set(key, *value);
    }
    // A constant may be a node, whose type is a file.
    for (const yaml::Entry& entry : own->entries) {
      const yaml::Value* type = entry.value.find("type");
      if (type == nullptr || node.type == nullptr || !node.type->file || !is_type_path(type->text)) continue;
      if (const std::optional<yaml::Value> value = moved(type))
        result.node_at(address).find(entry.key)->set("type", *value);
    }
  };
  Draft draft(project, registry);
  for (const Node& node : draft.graph().nodes) {
    relocate(node, node.address);
    // In a Stack, that was only what this one copy changes.
    if (const std::string body = written_address(draft.graph(), node.address); body != node.address)
      relocate(node, body);
  }
  return Project::from_text(result.text(), path);
}

fs::path path_from(const fs::path& folder, const fs::path& file) {
  const fs::path relative = fs::proximate(file, folder);
  // Files that far apart will not be moved together.
  return relative.string().starts_with("../../") ? file : relative;
}

}  // namespace ganglion::editing
