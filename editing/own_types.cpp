#include "editing/own_types.hpp"

#include <set>

#include "base/files.hpp"
#include "editing/relocate.hpp"
#include "engine/project/type_file.hpp"

namespace ganglion::editing {
namespace {

namespace fs = std::filesystem;

// A project may lie in a home folder or beside a data set, and the palette must still open at once.
constexpr int most_entries_of_a_folder = 500;
constexpr std::uintmax_t largest_listed_type = 100'000;

void list_yaml_files(const fs::path& root, const fs::path& within, std::set<std::string>& names) {
  std::error_code error;
  std::error_code ignored;
  int count = 0;
  for (fs::directory_iterator entry(root / within, error);
       !error && entry != fs::directory_iterator() && ++count <= most_entries_of_a_folder; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with('.')) continue;
    if (within.empty() && entry->is_directory(ignored)) list_yaml_files(root, name, names);
    if (is_type_path(name) && entry->is_regular_file(ignored) && entry->file_size(ignored) <= largest_listed_type)
      names.insert((within / name).string());
  }
}

}  // namespace

std::vector<std::shared_ptr<const NodeType>> own_types(const Graph& graph, const Registry& registry) {
  const fs::path folder = graph.folder.empty() ? "." : graph.folder;
  std::set<std::string> used;
  for (const std::shared_ptr<const NodeType>& type : graph.file_types) {
    if (!type->file->is_shipped)
      used.insert(path_from(folder, fs::absolute(type->file->path).lexically_normal()).string());
  }
  std::set<std::string> names = used;
  list_yaml_files(folder, "", names);
  std::vector<std::shared_ptr<const NodeType>> types;
  for (const std::string& name : names) {
    try {
      std::shared_ptr<const NodeType> type = open_type_file((graph.folder / name).string(), registry, name);
      // A project or a plain group's file has neither.
      if (used.contains(name) || !type->ports.empty() || !type->blocks.empty()) types.push_back(std::move(type));
    } catch (const InputError&) {
      continue;  // it is some other YAML file
    }
  }
  return types;
}

}  // namespace ganglion::editing
