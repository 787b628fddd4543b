#include "engine/project/library.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "engine/project/type_file.hpp"

namespace ganglion {

void add_shipped_types(Registry& registry) {
  for (const kernels::EmbeddedFile& file : kernels::embedded_library()) {
    NodeType type = parse_type_file(std::string(file.content), file.name, registry);
    type.category = std::filesystem::path(file.name).parent_path().filename().string();
    type.category[0] = static_cast<char>(std::toupper(type.category[0]));
    std::ranges::replace(type.category, '-', ' ');
    const auto last = std::ranges::find(registry.rbegin(), registry.rend(), type.category, &NodeType::category);
    registry.insert(last == registry.rend() ? registry.end() : last.base(), std::move(type));
  }
}

void drop_shipped_type(Registry& registry, const std::string& name) {
  std::erase_if(registry, [&](const NodeType& type) { return type.file && folded(type.name) == folded(name); });
}

bool is_shipped_group(const std::string& name) {
  static const std::set<std::string> groups = [] {
    std::set<std::string> names;
    for (const kernels::EmbeddedFile& file : kernels::embedded_library()) {
      const yaml::Value tree = yaml::parse(std::string(file.content));
      if (tree.find("nodes") != nullptr) names.insert(folded(tree.find("name")->text));
    }
    return names;
  }();
  return groups.contains(folded(name));
}

}  // namespace ganglion
