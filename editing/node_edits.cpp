#include "editing/node_edits.hpp"

#include <algorithm>
#include <atomic>

#include "base/text.hpp"
#include "editing/annotations.hpp"
#include "editing/editor_section.hpp"
#include "editing/equation_nodes.hpp"
#include "editing/inner_names.hpp"
#include "editing/revision.hpp"
#include "editing/stack_edits.hpp"
#include "editing/wiring.hpp"
#include "engine/project/stacks.hpp"

namespace ganglion::editing {
namespace {

std::string snake_case(const std::string& name) {
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string result;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && is_upper(name[i]) && !is_upper(name[i - 1])) result += '_';
    result += is_upper(name[i]) ? static_cast<char>(name[i] - 'A' + 'a') : name[i];
  }
  return result;
}

// The names that would hide a new node of the group, or that it would hide. What is in `leaving` does not count.
std::set<std::string> taken_names(const Graph& graph, const std::string& group, const std::string& leaving = "") {
  std::set<std::string> names;
  for (const Node& node : graph.nodes) {
    if (!leaving.empty() && is_within(node.address, leaving)) continue;
    const auto [parent, name] = split_address(node.address);
    if (is_within(group, parent) || (leaving.empty() && is_within(parent, group))) names.insert(name);
    if (node.is(Nesting::group) && is_within(group, node.address))
      names.insert(node.input_names.begin(), node.input_names.end());
  }
  return names;
}

std::string take_name(const std::string& wanted, std::set<std::string>& taken) {
  if (taken.insert(wanted).second) return wanted;
  const std::size_t end = wanted.find_last_not_of("0123456789");
  const std::string stem =
      end != std::string::npos && end + 1 < wanted.size() && wanted[end] == '_' ? wanted.substr(0, end) : wanted;
  for (int number = 2;; ++number) {
    if (std::string name = fmt::format("{}_{}", stem, number); taken.insert(name).second) return name;
  }
}

std::vector<yaml::Entry>& members(Draft& draft, const std::string& group) {
  if (!group.empty() && (draft.node(group).type == nullptr || draft.node(group).is(Nesting::leaf)))
    refuse("'{}' holds no nodes", group);
  yaml::Value& description = draft.written(group);
  if (const yaml::Value* nodes = description.find("nodes"); nodes == nullptr || nodes->entries.empty())
    set_in_order(description, "nodes", yaml::Value::map());
  return description.find("nodes")->entries;
}

auto place_of(std::vector<yaml::Entry>& entries, const std::string& node) {
  return std::ranges::find(entries, split_address(node).second, &yaml::Entry::key);
}

yaml::Value new_description(const NodeType& type) {
  yaml::Value description = yaml::Value::map(type.nesting == Nesting::leaf || type.file);
  description.set("type", yaml::Value::scalar(type.name));
  if (is_stack(description)) description.set("count", yaml::Value::scalar("1"));
  return description;
}

void rename_entry(yaml::Entry& entry, const std::string& name) {
  if (!entry.lines.empty())
    entry.lines = yaml::with_key_renamed(entry.lines, yaml::parse(entry.lines).entries[0], name);
  entry.key = name;
}

void finish(Draft& draft, const Meanings& meanings, const Moves& moves, const std::vector<std::string>& removed = {},
            bool keeps_picks = true) {
  const Moves all_moves = in_all_copies(meanings.graph(), moves);
  const std::vector<std::string> all_removed = in_all_copies(meanings.graph(), removed);
  follow_in_stacks(draft, meanings.graph(), moves, removed);
  follow_group_outputs(draft, meanings.graph(), all_moves, all_removed);
  follow_nodes(draft, all_moves, all_removed);
  follow_annotations(draft, all_moves, all_removed);
  draft.settle();
  if (keeps_picks) follow_patterns(draft, meanings.graph(), all_moves, all_removed);
  meanings.restore(draft, all_moves, all_removed);
  draft.set_moves(all_moves);
}

}  // namespace

std::string add_node(Draft& draft, const std::string& level, const NodeType& type, bool gets_a_wire) {
  const std::string group = level_of(draft.graph(), level);
  std::set<std::string> taken = taken_names(draft.graph(), group);
  std::string stem = std::filesystem::path(type.name).stem().string();
  std::ranges::replace(stem, '.', '_');
  const std::string name = take_name(snake_case(stem), taken);
  members(draft, group)
      .push_back({name, names_its_state(&type) ? example_equations(type, gets_a_wire) : new_description(type)});
  draft.settle();
  return address_in(group, name);
}

void remove_nodes(Draft& draft, const std::vector<std::string>& nodes) {
  const Meanings meanings(draft);
  for (const std::string& node : nodes) {
    draft.require_own(node);
    std::vector<yaml::Entry>& entries = members(draft, split_address(node).first);
    entries.erase(place_of(entries, node));
  }
  finish(draft, meanings, {}, nodes);
  draft.let_comments_go();
  // To addresses of their own, so that Undo finds what they had learned, and a new node of the same name does not.
  static std::atomic<std::int64_t> removals = 0;
  Moves moves;
  for (const std::string& node : in_all_copies(meanings.graph(), nodes))
    moves.emplace_back(node, fmt::format("{} (removal {})", node, ++removals));
  draft.set_moves(moves);
}

std::string rename_node(Draft& draft, const std::string& node, const std::string& name) {
  const std::string group = split_address(node).first;
  std::string address = address_in(group, name);
  if (address == node) return node;
  draft.require_own(node);
  if (!is_node_name(name)) refuse("a node's name must be text without '.' and '/', which addresses use");
  if (is_copy_name(name) && is_copy(draft.graph(), group)) refuse("in a Stack, '{}' is the name of a copy", name);
  if (draft.graph().by_address.contains(address)) refuse("there is already a node '{}'", address);
  const Meanings meanings(draft);
  yaml::Entry& entry = *place_of(members(draft, group), node);
  const std::string source = yaml::with_key_renamed(draft.project().source(), entry, name);
  entry.key = name;
  draft.settle(source);
  finish(draft, meanings, {{node, address}});
  return address;
}

std::string group_nodes(Draft& draft, const std::vector<std::string>& nodes, const NodeType& type) {
  const Meanings meanings(draft);
  const std::string parent = split_address(nodes.at(0)).first;
  std::set<std::string> taken = taken_names(draft.graph(), parent);
  yaml::Entry group{take_name(snake_case(type.name), taken), new_description(type)};
  std::string address = address_in(parent, group.key);
  for (const std::string& node : nodes) draft.require_own(node);

  const bool makes_a_stack = is_stack(group.value);
  Moves moves;
  std::vector<yaml::Entry> outer;
  std::vector<yaml::Entry>& inner = group.value.set("nodes", yaml::Value::map()).entries;
  std::size_t place = 0;
  for (const yaml::Entry& entry : members(draft, parent)) {
    const std::string node = address_in(parent, entry.key);
    if (std::ranges::find(nodes, node) == nodes.end()) {
      outer.push_back(entry);
      continue;
    }
    inner.push_back(draft.entry_of(node));
    moves.emplace_back(node, address_in(makes_a_stack ? address + "/1" : address, entry.key));
    place = outer.size();  // the last one's, so that it follows the anchors that they use
  }
  outer.insert(outer.begin() + place, std::move(group));
  members(draft, parent) = std::move(outer);
  finish(draft, meanings, moves);
  if (makes_a_stack) wire_new_stack(draft, address);
  return address;
}

std::vector<std::string> ungroup(Draft& draft, const std::string& group, bool are_new) {
  draft.require_own(group);
  if (has_nodes_from_a_file(draft.description(group)))
    refuse("the nodes of '{}' come from a file; make it local first", group);
  if (is_stack(draft.node(group))) refuse("'{}' repeats its nodes; copy them, and paste them outside it", group);
  const Meanings meanings(draft);
  const std::string parent = split_address(group).first;
  std::set<std::string> taken = taken_names(draft.graph(), parent, group);
  // The text would take a node of the group's own name for the group.
  taken.insert(split_address(group).second);

  Moves moves;
  std::vector<std::string> freed;
  std::vector<yaml::Entry> inner;
  for (const yaml::Entry& entry : members(draft, group)) {
    rename_entry(inner.emplace_back(draft.entry_of(address_in(group, entry.key))), take_name(entry.key, taken));
    moves.emplace_back(address_in(group, entry.key), freed.emplace_back(address_in(parent, inner.back().key)));
  }
  std::vector<yaml::Entry>& outer = members(draft, parent);
  outer.insert(outer.erase(place_of(outer, group)), inner.begin(), inner.end());
  finish(draft, meanings, moves, {group}, !are_new);
  return freed;
}

void set_property(Draft& draft, const std::string& address, const std::string& text) {
  const std::string node = node_of(address);
  const std::string key = member_of(address);
  const NodeType* type = draft.node(node).type;
  const Property* property =
      type != nullptr ? find_named(type->properties, key) : find_named(project_properties(), key);

  // A type's constant may also stand under `constants`.
  if (yaml::Value* constants = type != nullptr && type->file ? draft.written(node).find("constants") : nullptr) {
    std::erase_if(constants->entries, [&](const yaml::Entry& entry) { return folded(entry.key) == key; });
    if (constants->entries.empty()) draft.written(node).erase("constants");
  }
  if (key.find('.') != std::string::npos) {
    if (text.empty()) refuse("'{}' needs a value", member_of(key));
    draft.written(node).map_at(node_of(key), true).set(member_of(key), parse_setting(text));
  } else if (text.empty()) {
    draft.written(node).erase(key);
  } else {
    set_in_order(draft.written(node), key, property_value(property, text));
  }
  draft.settle();
}

void switch_task(Draft& draft, const std::string& node, const std::string& task, bool on) {
  yaml::Value& description = draft.written(node);
  const yaml::Value* old = description.find("tasks");
  yaml::Value tasks = old != nullptr && old->is_map() ? *old : yaml::Value::map(true);
  tasks.set(task, yaml::Value::scalar(on ? "true" : "false"));
  if (on && draft.is_own(node)) tasks.erase(task);
  tasks.entries.empty() ? description.erase("tasks") : set_in_order(description, "tasks", tasks);
  draft.settle();
}

std::string property_text(const yaml::Value& value) {
  return value.is_list() || value.is_map() ? yaml::to_flow_text(value) : value.text;
}

yaml::Value property_value(const Property* property, const std::string& text) {
  const bool is_words = property != nullptr && (property->is_text() || property->type == PropertyType::path);
  return is_words ? yaml::Value::scalar(text) : parse_setting(text);
}

std::optional<Setting> control_setting(const Node& node) {
  if (node.type == nullptr || !node.type->control) return std::nullopt;
  const auto& [value, low, high] = *node.type->control;
  const Properties& given = node.properties;
  if (!given.has(value) || !given.has(low) || !given.has(high) ||
      given.precise_number(low) >= given.precise_number(high))
    return std::nullopt;
  return Setting{given.precise_number(value), given.precise_number(low), given.precise_number(high)};
}

}  // namespace ganglion::editing
