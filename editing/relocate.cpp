#include "editing/relocate.hpp"

#include "base/files.hpp"
#include "editing/revision.hpp"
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

Project relocated(const Project& project, const Registry& registry, const fs::path& path) {
  const fs::path old_folder = fs::absolute(project.path()).parent_path();
  Draft draft(project, registry);
  for (const Node& node : draft.graph().nodes) {
    const yaml::Value* own = find_description(project.tree(), node.address);
    if (own == nullptr || is_same_file(old_folder, path.parent_path())) continue;
    for (const std::string& key : keys_of_paths(node, *own)) {
      const yaml::Value* value = own->find(key);
      if (value == nullptr || value->text.empty() || fs::path(value->text).is_absolute()) continue;
      std::error_code is_missing;
      const fs::path file = fs::canonical(old_folder / value->text, is_missing);
      if (is_missing) continue;
      draft.written(node.address).set(key, yaml::Value::scalar(path_from(path.parent_path(), file).string()));
    }
  }
  return Project::from_text(draft.project().text(), path);
}

fs::path path_from(const fs::path& folder, const fs::path& file) {
  const fs::path relative = fs::proximate(file, folder);
  // Files that far apart will not be moved together.
  return relative.string().starts_with("../../") ? file : relative;
}

}  // namespace ganglion::editing
