#include "engine/project/includes.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace ganglion {

namespace fs = std::filesystem;

void shift_lines(yaml::Value& value, int first_line) {
  value.line += first_line;
  for (yaml::Value& item : value.items) shift_lines(item, first_line);
  for (yaml::Entry& entry : value.entries) {
    entry.line += first_line;
    shift_lines(entry.value, first_line);
  }
}

void lay_over(yaml::Value& base, const yaml::Value& changes) {
  for (const yaml::Entry& change : changes.entries) {
    const auto entry = std::ranges::find(base.entries, change.key, &yaml::Entry::key);
    if (entry == base.entries.end()) {
      base.entries.push_back(change);
    } else if (entry->value.is_map() && change.value.is_map()) {
      lay_over(entry->value, change.value);
    } else {
      *entry = change;
    }
  }
}

void Includer::expand(yaml::Value& group, const std::string& prefix, const fs::path& folder) {
  yaml::Value* nodes = group.find("nodes");
  if (nodes == nullptr) return;
  for (yaml::Entry& node : nodes->entries) {
    ++count_;
    expand(node.value, prefix + node.key + "/", folder);
    const yaml::Value* type = node.value.find("type");
    const yaml::Value* file = node.value.find("file");
    if (type == nullptr || folded(type->text) != "group" || file == nullptr || !file->is_scalar()) continue;
    const int line = file->line;
    try {
      include(node.value, prefix + node.key, folder / file->text);
    } catch (const InputError& error) {
      diagnostics_.error(line, prefix + node.key, error.what());
      node.value.erase("nodes");
    }
  }
}

void Includer::require_room(const std::string& address) const {
  if (count_ > limits::nodes) refuse("the groups' files add up to more than {} nodes", with_commas(limits::nodes));
  if (std::ranges::count(address, '/') > static_cast<std::ptrdiff_t>(limits::nesting))
    refuse("groups nest more than {} deep", limits::nesting);
}

bool Includer::add_nodes(std::size_t count) {
  if (count_ + count > limits::nodes) return false;
  count_ += static_cast<int>(count);
  return true;
}

const yaml::Value& Includer::read(const fs::path& path, const fs::path& identity) {
  if (files_.contains(identity)) return files_.at(identity);
  yaml::Value tree = Project::open(path).tree();
  const yaml::Value* format = tree.find("format");
  const yaml::Value* nodes = tree.find("nodes");
  for (const char* key : {"ports", "constants", "outputs"}) {
    if (tree.find(key) != nullptr)
      refuse("{} has '{}', so it is a type; write its path as the node's 'type'", path.string(), key);
  }
  if (format == nullptr || parse_integer(format->text) != project_format || nodes == nullptr || !nodes->is_map()) {
    refuse("{}: a group's file needs 'format: {}' and 'nodes'", path.string(), project_format);
  }
  for (const yaml::Entry& entry : tree.entries) {
    if (entry.key == "format" || entry.key == "nodes" || entry.key == "name" || entry.key == "editor") continue;
    refuse("{}:{}: a group's file has only 'format', 'name', 'nodes' and 'editor', not '{}'", path.string(), entry.line,
           entry.key);
  }
  shift_lines(tree, diagnostics_.add_file(path.string()));
  return files_[identity] = std::move(tree);
}

void Includer::include(yaml::Value& group, const std::string& address, const fs::path& path) {
  require_room(address);
  std::error_code ignored;
  const fs::path identity = fs::weakly_canonical(path, ignored);
  if (std::ranges::find(open_, identity) != open_.end()) refuse("{} includes itself", path.string());
  yaml::Value included = read(path, identity);
  open_.push_back(identity);
  expand(included, address + "/", path.parent_path());
  open_.pop_back();
  if (const yaml::Value* changes = group.find("nodes")) lay_over(*included.find("nodes"), *changes);
  group.set("nodes", std::move(*included.find("nodes")));
}

}  // namespace ganglion
