#include "engine/project/project.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "engine/project/library.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/type_file.hpp"

namespace ganglion {
namespace {

void forget_lines(yaml::Value& value) {
  value.line = 0;
  for (yaml::Value& item : value.items) forget_lines(item);
  for (yaml::Entry& entry : value.entries) {
    entry.line = 0;
    forget_lines(entry.value);
  }
}

// Keys may be written in any case. The names of nodes and of a group's inputs are the user's own.
void lower_keys(yaml::Value& description, std::string& source) {
  std::set<std::string> keys;
  for (yaml::Entry& entry : description.entries) {
    std::string key = folded(entry.key);
    const auto [begin, end] = entry.key_span;
    if (key != entry.key && key.size() == entry.key.size() && end - begin == key.size())
      source.replace(begin, key.size(), key);
    entry.key = std::move(key);
    if (!keys.insert(entry.key).second) throw LineError(entry.line, fmt::format("'{}' is given twice", entry.key));
    if (entry.key == "tasks") lower_keys(entry.value, source);
    for (yaml::Entry& node : entry.value.entries) {
      if (entry.key == "nodes") lower_keys(node.value, source);
    }
  }
}

void list_nodes(const yaml::Value& group, const std::string& prefix, std::vector<std::string>& addresses) {
  const yaml::Value* nodes = group.find("nodes");
  if (nodes == nullptr) return;
  for (const yaml::Entry& node : nodes->entries) {
    addresses.push_back(prefix + node.key);
    list_nodes(node.value, prefix + node.key + "/", addresses);
  }
}

// A constant of a type from a file is `leak` or `constants.leak`. A change goes to where the node has it.
std::string key_as_written(const yaml::Value& node, const std::string& key) {
  const std::string prefix = "constants.";
  const yaml::Value* constants = node.find("constants");
  if (node.find("type") != nullptr && folded(node.find("type")->text) == "equations") return key;
  std::string name = folded(key.starts_with(prefix) ? key.substr(prefix.size()) : key);
  if (node.find(name) != nullptr && name != "constants") return name;
  if (constants == nullptr) return key;
  const auto same =
      std::ranges::find(constants->entries, name, [](const yaml::Entry& entry) { return folded(entry.key); });
  return same != constants->entries.end() && (node.find("type") != nullptr || !key.starts_with(prefix))
             ? prefix + same->key
             : key;
}

}  // namespace

std::pair<std::string, std::string> split_address(const std::string& address) {
  const std::size_t slash = address.rfind('/');
  if (slash == std::string::npos) return {"", address};
  return {address.substr(0, slash), address.substr(slash + 1)};
}

bool has_nodes_from_a_file(const yaml::Value& node) {
  const yaml::Value* type = node.find("type");
  if (type == nullptr) return false;
  return folded(type->text) == "group" ? node.find("file") != nullptr
                                       : is_type_path(type->text) || is_shipped_group(type->text);
}

yaml::Value parse_setting(const std::string& text) {
  if (text.find_first_of("[{\"'") != 0) return yaml::Value::scalar(text);
  try {
    yaml::Value value = yaml::parse(text);
    forget_lines(value);
    return value;
  } catch (const LineError&) {
    return yaml::Value::scalar(text);
  }
}

Project Project::open(const std::filesystem::path& path) {
  std::string text;
  try {
    text = decode_text(read_file(path, limits::project_bytes));
  } catch (const InputError& error) {
    refuse("{}: {}", path.string(), error.what());
  }
  return from_text(text, path);
}

Project Project::from_text(const std::string& text, const std::filesystem::path& path) {
  Project project;
  project.path_ = path;
  project.source_ = text;
  try {
    project.tree_ = yaml::parse(text);
    project.lowered_source_ = text;
    lower_keys(project.tree_, project.lowered_source_);
  } catch (const LineError& error) {
    refuse("{}:{}: {}", path.string(), error.line(), error.what());
  }
  if (project.tree_.is_null()) refuse("{}: the project is empty", path.string());
  if (!project.tree_.is_map()) {
    refuse("{}:{}: a project is a map with keys such as 'format' and 'nodes'", path.string(), project.tree_.line);
  }
  return project;
}

yaml::Value& Project::node_at(const std::string& address) {
  yaml::Value* node = &tree_;
  bool in_file = false;
  for (std::size_t begin = 0; begin < address.size() && node != nullptr;) {
    const std::size_t end = std::min(address.find('/', begin), address.size());
    const std::string name = address.substr(begin, end - begin);
    // The nodes of a group's file are not here, so a change to one is written as a node to lay over it. The same
    // goes for one copy of a Stack.
    in_file = in_file || has_nodes_from_a_file(*node) || (is_stack(*node) && is_copy_name(name));
    yaml::Value* nodes = in_file ? &node->map_at("nodes", false) : node->find("nodes");
    node = in_file ? &nodes->map_at(name, true) : nodes != nullptr ? nodes->find(name) : nullptr;
    begin = end + 1;
  }
  if (node != nullptr) return *node;
  std::vector<std::string> addresses;
  list_nodes(tree_, "", addresses);
  refuse("there is no node '{}'.{}", address, suggest(address, addresses));
}

void Project::set(const std::string& address, const std::string& value) {
  const std::size_t dot = address.find('.');
  yaml::Value* owner = dot == std::string::npos ? &tree_ : &node_at(address.substr(0, dot));
  std::string key = address.substr(dot + 1);
  const std::size_t own_length = std::min(key.find('.'), key.size());
  key.replace(0, own_length, folded(key.substr(0, own_length)));
  if (dot != std::string::npos) key = key_as_written(*owner, key);
  if (const std::size_t inner = key.find('.'); inner != std::string::npos) {
    owner = &owner->map_at(key.substr(0, inner), true);
    key.erase(0, inner + 1);
  }
  // Further down a dot may belong to a name, such as a column's, so it leads only into a map that is there.
  for (std::size_t inner = key.find('.'); inner != std::string::npos; inner = key.find('.')) {
    yaml::Value* deeper = owner->find(key.substr(0, inner));
    if (deeper == nullptr || !deeper->is_map()) break;
    owner = deeper;
    key.erase(0, inner + 1);
  }
  owner->set(key, parse_setting(value));
}

void Project::add_node(const std::string& address, yaml::Value description) {
  const auto [group, name] = split_address(address);
  yaml::Value& nodes = node_at(group).map_at("nodes", false);
  if (nodes.find(name) != nullptr) refuse("there is already a node '{}'", address);
  forget_lines(description);
  nodes.set(name, std::move(description));
}

void Project::remove_node(const std::string& address) {
  if (&node_at(address) == &tree_) refuse("name the node to remove");
  const auto [group, name] = split_address(address);
  node_at(group).find("nodes")->erase(name);
}

std::string Project::text() const { return yaml::rewrite(lowered_source_, tree_); }

}  // namespace ganglion
