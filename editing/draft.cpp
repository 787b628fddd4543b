#include "editing/draft.hpp"

#include <algorithm>

#include "editing/revision.hpp"
#include "editing/stack_edits.hpp"
#include "engine/project/expansion.hpp"
#include "engine/project/stacks.hpp"

namespace ganglion::editing {

const Graph& Draft::graph() {
  if (!graph_) {
    Diagnostics ignored(project_.path().string());
    whole_ = expand_project(project_, registry_, ignored).tree;
    graph_ = read_graph(project_, registry_, ignored);
  }
  return *graph_;
}

NodeId Draft::id_of(const std::string& address) {
  if (address.empty()) return root_node;
  const auto found = graph().by_address.find(address);
  if (found == graph().by_address.end()) refuse("there is no node '{}'", address);
  return found->second;
}

const yaml::Value& Draft::description(const std::string& address) {
  graph();
  const yaml::Value* found = find_description(whole_, address);
  if (found == nullptr) refuse("there is no node '{}'", address);
  return *found;
}

std::string Draft::as_written(const std::string& address) {
  return address.find_first_of("0123456789") == std::string::npos ? address : written_address(graph(), address);
}

bool Draft::is_own(const std::string& node) {
  const std::string address = as_written(node);
  const yaml::Value* own = find_description(project_.tree(), address);
  if (own == nullptr || own->find("type") != nullptr) return own != nullptr;
  // Without a type it is a change to a node of some file, or else a broken node.
  for (std::string group = split_address(address).first; !group.empty(); group = split_address(group).first) {
    if (has_nodes_from_a_file(*find_description(project_.tree(), group))) return false;
  }
  return true;
}

void Draft::require_own(const std::string& address) {
  require_in_body(address);
  if (!is_own(address))
    refuse("'{}' comes from a group's file; until that group is made local, only its properties and wires can change",
           address);
}

void Draft::require_in_body(const std::string& address) {
  if (as_written(address) != address && (is_copy(graph(), address) || in_first_copy(graph(), address) != address))
    refuse("'{}' is made by a Stack; change the stack, or the nodes that it repeats", address);
}

yaml::Entry Draft::entry_of(const std::string& address) {
  require_in_body(address);
  const auto [group, name] = split_address(address);
  if (!is_own(address)) {
    yaml::Entry entry{name, description(address)};
    collapse_stacks(entry.value);
    return entry;
  }
  const yaml::Value& nodes = *find_description(project_.tree(), as_written(group))->find("nodes");
  yaml::Entry entry = *std::ranges::find(nodes.entries, name, &yaml::Entry::key);
  if (!nodes.flow) entry.lines = yaml::lines_of(project_.source(), entry);
  return entry;
}

void Draft::settle() { settle(project_.source()); }

void Draft::settle(const std::string& source) {
  project_ = Project::from_text(yaml::rewrite(source, project_.tree()), project_.path());
  graph_.reset();
}

std::string Draft::text_after(const std::string& before) const {
  return may_drop_comments_ ? project_.source() : yaml::with_comments_of(before, project_.source());
}

void set_in_order(yaml::Value& description, const std::string& key, yaml::Value value) {
  const auto rank = [](const std::string& name) {
    return name == "editor" ? 3 : name == "nodes" ? 2 : name == "inputs" ? 1 : 0;
  };
  const bool is_new = description.find(key) == nullptr;
  description.set(key, std::move(value));
  std::vector<yaml::Entry>& entries = description.entries;
  for (auto entry = entries.end() - 1; is_new && entry != entries.begin() && rank((entry - 1)->key) > rank(key);
       --entry)
    std::iter_swap(entry - 1, entry);
}

}  // namespace ganglion::editing
