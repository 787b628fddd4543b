#include "editing/relocate.hpp"

#include "base/files.hpp"
#include "editing/revision.hpp"

namespace ganglion::editing {

namespace fs = std::filesystem;

Project relocated(const Project& project, const Registry& registry, const fs::path& path) {
  const fs::path old_folder = fs::absolute(project.path()).parent_path();
  Draft draft(project, registry);
  for (const Node& node : draft.graph().nodes) {
    const yaml::Value* own = find_description(project.tree(), node.address);
    if (own == nullptr || (node.type == nullptr && !node.address.empty()) ||
        is_same_file(old_folder, path.parent_path()))
      continue;
    for (const Property& property : node.type != nullptr ? node.type->properties : project_properties()) {
      const yaml::Value* value = own->find(property.name);
      if (property.type != PropertyType::path || value == nullptr || value->text.empty() ||
          fs::path(value->text).is_absolute())
        continue;
      std::error_code is_missing;
      const fs::path file = fs::canonical(old_folder / value->text, is_missing);
      if (is_missing) continue;
      draft.written(node.address).set(property.name, yaml::Value::scalar(path_from(path.parent_path(), file).string()));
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
