// Reading a project back.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "api/shared.hpp"
#include "base/text.hpp"
#include "editing/revision.hpp"
#include "engine/project/expansion.hpp"

namespace ganglion::api {
namespace {

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_of(const yaml::Value& value, bool is_text) {
  std::vector<std::string> parts;
  for (const yaml::Value& item : value.items) parts.push_back(json_of(item, is_text));
  for (const yaml::Entry& entry : value.entries)
    parts.push_back(json_string(entry.key) + ": " + json_of(entry.value, is_text));
  if (value.is_list()) return fmt::format("[{}]", fmt::join(parts, ", "));
  if (value.is_map()) return fmt::format("{{{}}}", fmt::join(parts, ", "));
  if (value.is_null()) return "null";
  if (is_text) return json_string(value.text);
  if (const std::optional<std::int64_t> whole = parse_integer(value.text)) return std::to_string(*whole);
  if (const std::optional<double> number = parse_number(value.text)) {
    if (std::isfinite(*number)) return nlohmann::json(*number).dump();
    return std::isnan(*number) ? "NaN" : *number > 0 ? "Infinity" : "-Infinity";
  }
  if (const std::optional<bool> flag = parse_boolean(value.text)) return *flag ? "true" : "false";
  return json_string(value.text);
}

// The map that holds a key such as constants.leak, and the key's spelling there. The map is null if there is none.
template <class Value>
std::pair<Value*, std::string> holder_of(Value* owner, const std::string& key) {
  if (owner == nullptr) return {};
  for (const yaml::Entry& entry : owner->entries) {
    if (entry.key == key) return {owner, entry.key};
  }
  for (const yaml::Entry& entry : owner->entries) {
    if (folded(entry.key) == folded(key)) return {owner, entry.key};
  }
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) return {};
  return holder_of(owner->find(folded(key.substr(0, dot))), key.substr(dot + 1));
}

std::string without_constants(const std::string& key) {
  return folded(key).starts_with("constants.") ? key.substr(key.find('.') + 1) : key;
}

// A constant of a type from a file is `leak` or `constants.leak`.
template <class Value>
std::pair<Value*, std::string> find_setting(Value* node, const std::string& key) {
  for (const std::string& spelling : {key, without_constants(key), "constants." + key}) {
    if (auto found = holder_of(node, spelling); found.first != nullptr) return found;
  }
  return {};
}

std::pair<std::string, std::string> node_and_key(const std::string& address) {
  const std::size_t dot = address.find('.');
  return {dot == std::string::npos ? "" : address.substr(0, dot), address.substr(dot + 1)};
}

const Node& node_named(const Graph& graph, const std::string& address) {
  if (address.empty()) return graph.nodes[root_node];
  if (const auto id = graph.by_address.find(address); id != graph.by_address.end()) return graph.nodes[id->second];
  std::vector<std::string> addresses;
  for (const Node& node : std::span(graph.nodes).subspan(1)) addresses.push_back(node.address);
  refuse("there is no node '{}'.{}", address, suggest(address, addresses));
}

const std::vector<Property>& properties_declared_by(const Node& node) {
  static const std::vector<Property> none;
  return node.address.empty() ? project_properties() : node.type != nullptr ? node.type->properties : none;
}

bool holds_text(const Property& property) {
  using enum PropertyType;
  return property.is_text() || property.type == choice || property.type == path || property.type == node ||
         property.type == names;
}

}  // namespace

std::optional<std::string> Project::get(const std::string& address) const {
  return with_public_errors([&]() -> std::optional<std::string> {
    const auto [owner, key] = node_and_key(address);
    const Graph graph = graph_ignoring_errors(state_->project, *state_->registry);
    const Node& node = node_named(graph, owner);
    const Property* property = find_named(properties_declared_by(node), folded(without_constants(key)));
    const bool is_text = property != nullptr ? holds_text(*property) : folded(key) == "inputs";
    Diagnostics ignored("");
    const yaml::Value expanded = expand_project(state_->project, *state_->registry, ignored).plain();
    for (const yaml::Value* tree : {&state_->project.tree(), &expanded}) {
      const auto [holder, spelling] = find_setting(editing::find_description(*tree, owner), key);
      if (holder == nullptr) continue;
      const yaml::Value& value = *holder->find(spelling);
      return is_frame_path(value.text) ? std::nullopt : std::optional(json_of(value, is_text));
    }
    if (property != nullptr && !property->fallback.empty()) return json_of(parse_setting(property->fallback), is_text);
    if (property != nullptr || (!owner.empty() && folded(key) == "inputs")) return std::nullopt;
    if (key.starts_with("tasks.") && node.type != nullptr && find_named(node.type->tasks, key.substr(6)) != nullptr)
      return "true";
    std::vector<std::string> names;
    for (const Property& known : properties_declared_by(node)) names.push_back(known.name);
    refuse("{} has no property '{}'.{}", owner.empty() ? "a project" : "'" + owner + "'", key, suggest(key, names));
  });
}

void Project::unset(const std::string& address) {
  get(address);  // refuses a wrong one
  with_public_errors([&] {
    const auto [owner, key] = node_and_key(address);
    forget_frame(state_->project, state_->frames, address);
    if (editing::find_description(state_->project.tree(), owner) != nullptr) {
      if (const auto [holder, spelling] = find_setting(&state_->project.node_at(owner), key); holder != nullptr)
        holder->erase(spelling);
    }
    state_->frames = frames_named_by(state_->project);
  });
}

std::vector<NodeOutline> Project::outline() const {
  return with_public_errors([&] {
    const Graph graph = graph_ignoring_errors(state_->project, *state_->registry);
    std::vector<NodeOutline> nodes;
    for (const Node& node : std::span(graph.nodes).subspan(1)) {
      if (node.type != nullptr && !node.is(Nesting::leaf)) continue;
      NodeOutline& own = nodes.emplace_back(NodeOutline{node.address, node.type != nullptr ? node.type->name : "", {}});
      for (const std::optional<Wire>& wire : node.inputs) {
        if (wire) own.inputs.push_back(graph.nodes[wire->source].address + "." + wire->block);
      }
    }
    return nodes;
  });
}

}  // namespace ganglion::api
