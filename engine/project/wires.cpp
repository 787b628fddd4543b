#include "engine/project/wires.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/project/stacks.hpp"

namespace ganglion {
namespace {

// Every node's name as it could be written at `consumer`. Of a Stack's copies only the first gets suggestions, since
// each costs a pass over the graph.
std::vector<std::string> visible_names(const Graph& graph, NodeId consumer) {
  std::vector<std::string> names;
  if (is_in_later_copy(graph, consumer)) return names;
  for (NodeId id = 1; id < std::ssize(graph.nodes); ++id) {
    if (id == consumer) continue;
    const std::string& address = graph.nodes[id].address;
    NodeId scope = graph.nodes[consumer].parent;
    while (scope != root_node && !address.starts_with(graph.nodes[scope].address + "/"))
      scope = graph.nodes[scope].parent;
    names.push_back(scope == root_node ? address : address.substr(graph.nodes[scope].address.size() + 1));
  }
  return names;
}

NodeId look_up(const Graph& graph, NodeId consumer, const std::string& name, int line) {
  if (const std::optional<NodeId> found = find_node(graph, consumer, name)) return *found;
  throw LineError(line, fmt::format("there is no node '{}'.{}", name, suggest(name, visible_names(graph, consumer))));
}

// A group's inputs stand like nodes inside it. Groups are connected before their nodes.
std::pair<NodeId, const std::optional<Wire>*> find_group_input(const Graph& graph, NodeId consumer,
                                                               const std::string& name) {
  for (NodeId scope = graph.nodes[consumer].parent; scope != root_node; scope = graph.nodes[scope].parent) {
    const Node& group = graph.nodes[scope];
    if (graph.by_address.contains(group.address + "/" + name)) break;
    const auto found = std::ranges::find(group.input_names, name);
    if (found != group.input_names.end()) return {scope, &group.inputs[found - group.input_names.begin()]};
  }
  return {root_node, nullptr};
}

// The wire that `text` means, once the node in it is known.
Wire wire_from(const Graph& graph, NodeId producer, const std::string& text, int line) {
  const std::size_t dot = text.find('.');
  const std::string block = dot == std::string::npos ? "" : text.substr(dot + 1);
  const Node& node = graph.nodes[producer];
  if (node.is(Nesting::group) && node.properties.has("outputs")) return group_output(graph, producer, block, line);
  const NodeType* type = node.type;
  if (dot != std::string::npos || type == nullptr) return Wire{producer, block, line};
  if (type->nesting != Nesting::leaf) {
    throw LineError(line, fmt::format("'{0}' is a {1}, which has no output; name a node in it, as in '{0}/name'", text,
                                      type->name));
  }
  if (const std::string first = node.first_block(); !first.empty()) return Wire{producer, first, line};
  throw LineError(line, type->outputs_property.empty()
                            ? fmt::format("'{}' is a {}, which has no output", text, type->name)
                            : fmt::format("'{}' has no '{}' to wire", text, type->outputs_property));
}

std::vector<std::string> names_inside(const Graph& graph, const Node& outer) {
  std::vector<std::string> names;
  // A group's nodes follow it.
  for (NodeId id = graph.by_address.at(outer.address) + 1; id < std::ssize(graph.nodes); ++id) {
    const std::string& address = graph.nodes[id].address;
    if (!address.starts_with(outer.address + "/")) break;
    names.push_back(address.substr(outer.address.size() + 1));
  }
  return names;
}

// A type means the same in every project, so its file names only its own nodes and ports.
void require_within_type(const Graph& graph, NodeId consumer, NodeId named, const std::string& name, int line) {
  NodeId group = graph.nodes[consumer].parent;
  while (group != root_node && (graph.nodes[group].type == nullptr || !graph.nodes[group].type->file))
    group = graph.nodes[group].parent;
  const Node& outer = graph.nodes[group];
  if (group == root_node || file_of_line(line) == 0 || file_of_line(line) == file_of_line(outer.line)) return;
  if (named == group || graph.nodes[named].address.starts_with(outer.address + "/")) return;
  std::vector<std::string> names;
  if (!is_in_later_copy(graph, consumer)) names = names_inside(graph, outer);
  names.insert(names.end(), outer.input_names.begin(), outer.input_names.end());
  throw LineError(line, fmt::format("the type has no node or port '{}'.{}", name, suggest(name, names)));
}

bool names_an_open_port(const Graph& graph, NodeId consumer, const yaml::Value& source) {
  const auto [group, given] = find_group_input(graph, consumer, source.text.substr(0, source.text.find('.')));
  return given != nullptr && !*given && graph.nodes[group].valid;
}

}  // namespace

Wire group_output(const Graph& graph, NodeId group, const std::string& name, int line) {
  const Node& outer = graph.nodes[group];
  const yaml::Value& outputs = outer.properties.written("outputs");
  const yaml::Value* source =
      name.empty() && !outputs.entries.empty() ? &outputs.entries.front().value : outputs.find(name);
  if (source == nullptr) {
    std::vector<std::string> names;
    for (const yaml::Entry& entry : outputs.entries) names.push_back(entry.key);
    throw LineError(line, fmt::format("'{}' has no output '{}'.{}", outer.address, name, suggest(name, names)));
  }
  const std::string inner = source->text.substr(0, source->text.find('.'));
  if (const auto found = graph.by_address.find(outer.address + "/" + inner); found != graph.by_address.end())
    return wire_from(graph, found->second, source->text, line);
  throw LineError(line, fmt::format("the outputs of '{}' name '{}', which is no node in it.{}", outer.address, inner,
                                    suggest(inner, names_inside(graph, outer))));
}

std::optional<NodeId> find_node(const Graph& graph, NodeId consumer, const std::string& name) {
  for (NodeId scope = graph.nodes[consumer].parent;; scope = graph.nodes[scope].parent) {
    const auto found = graph.by_address.find(scope == root_node ? name : graph.nodes[scope].address + "/" + name);
    if (found != graph.by_address.end()) return found->second;
    if (scope == root_node) return std::nullopt;
  }
}

std::optional<Wire> read_wire(const Graph& graph, NodeId consumer, const yaml::Value& source) {
  if (source.text.empty()) throw LineError(source.line, "a wire's source must be written as 'node' or 'node.block'");
  const std::size_t dot = source.text.find('.');
  if (const auto [group, given] = find_group_input(graph, consumer, source.text.substr(0, dot)); given != nullptr) {
    require_within_type(graph, consumer, group, source.text.substr(0, dot), source.line);
    if (!*given) return std::nullopt;
    return Wire{(*given)->source, dot == std::string::npos ? (*given)->block : source.text.substr(dot + 1), source.line,
                group};
  }
  const std::string name = source.text.substr(0, dot);
  require_within_type(graph, consumer, find_node(graph, consumer, name).value_or(root_node), name, source.line);
  return wire_from(graph, look_up(graph, consumer, name, source.line), source.text, source.line);
}

namespace {

// Sources without names are x, y and z.
std::vector<const yaml::Value*> named_sources(const yaml::Value* inputs, std::vector<std::string>& names) {
  std::vector<const yaml::Value*> sources;
  if (inputs == nullptr || inputs->is_null()) return sources;
  for (const yaml::Entry& entry : inputs->entries) {
    names.push_back(entry.key);
    sources.push_back(&entry.value);
  }
  if (inputs->is_map()) return sources;
  if (inputs->items.size() > 3)
    throw LineError(inputs->line, "more than three inputs need names, as in {a: first, b: second}");
  for (const yaml::Value& item : inputs->items) sources.push_back(&item);
  if (inputs->is_scalar()) sources.push_back(inputs);
  while (names.size() < sources.size()) names.emplace_back(1, "xyz"[names.size()]);
  return sources;
}

// What is written for each port, or null.
std::vector<const yaml::Value*> sources_by_port(const NodeType& type, const yaml::Value* inputs) {
  std::vector<const yaml::Value*> sources;
  if (inputs != nullptr && inputs->is_map()) {
    if (type.any_number_of_inputs)
      throw LineError(inputs->line, fmt::format("{} takes its inputs as a list", type.name));
    for (const Port& port : type.ports) {
      // A null takes away a wire that a group's file has.
      const yaml::Value* source = inputs->find(port.name);
      sources.push_back(source != nullptr && source->is_null() ? nullptr : source);
    }
    for (const yaml::Entry& entry : inputs->entries) {
      if (find_named(type.ports, entry.key) != nullptr) continue;
      throw LineError(entry.line, fmt::format("{} has no port '{}'.{}", type.name, entry.key,
                                              suggest(entry.key, names_of(type.ports))));
    }
  } else if (inputs != nullptr && inputs->is_list()) {
    for (const yaml::Value& item : inputs->items) sources.push_back(&item);
  } else if (inputs != nullptr && !inputs->text.empty()) {
    sources.push_back(inputs);
  }
  if (sources.size() > type.ports.size() && !type.any_number_of_inputs) {
    if (type.ports.empty()) throw LineError(inputs->line, fmt::format("{} takes no inputs", type.name));
    throw LineError(inputs->line, fmt::format("{} wires are too many for {}, whose ports are: {}", sources.size(),
                                              type.name, fmt::join(names_of(type.ports), ", ")));
  }
  sources.resize(std::max(sources.size(), type.ports.size()));
  return sources;
}

}  // namespace

std::vector<const yaml::Value*> written_sources(const NodeType& type, const yaml::Value* inputs,
                                                std::vector<std::string>& names) {
  return type.names_its_inputs ? named_sources(inputs, names) : sources_by_port(type, inputs);
}

void connect(Graph& graph, NodeId id, const yaml::Value* inputs, Diagnostics& diagnostics) {
  Node& node = graph.nodes[id];
  const auto attempt = [&](const auto& action, int port = -1) {
    try {
      action();
    } catch (const LineError& error) {
      node.valid = false;
      diagnostics.error(error.line(), node.address, error.what(), port);
    }
  };

  std::vector<const yaml::Value*> sources;
  attempt([&] { sources = written_sources(*node.type, inputs, node.input_names); });
  if (node.type->file) node.input_names = names_of(node.type->ports);
  node.inputs.resize(std::max(sources.size(), node.input_names.size()));
  for (std::size_t i = 0; i < sources.size(); ++i) {
    attempt(
        [&] {
          if (node.type->names_its_inputs && sources[i]->is_null())
            throw LineError(sources[i]->line, fmt::format("nothing is wired to the input '{}'", node.input_names[i]));
          if (sources[i] != nullptr && names_an_open_port(graph, id, *sources[i])) {
            const NodeType& type = *node.type;
            if (type.names_its_inputs ? type.allows_open_inputs : !type.any_number_of_inputs && type.ports[i].optional)
              return;
            throw LineError(
                sources[i]->line,
                fmt::format("it needs '{}', but nothing is wired to that port of its group", sources[i]->text));
          }
          if (sources[i] != nullptr) {
            node.inputs[i] = read_wire(graph, id, *sources[i]);
            node.valid = node.valid && node.inputs[i];
          } else if (const Port& port = node.type->ports[i]; !port.optional) {
            throw LineError(node.line,
                            fmt::format("nothing is wired to the port '{}'; name a source under 'inputs'", port.name));
          }
        },
        static_cast<int>(i));
  }
  for (const Property& property : node.type->properties) {
    if (property.type != PropertyType::node || !node.properties.has(property.name)) continue;
    attempt([&] {
      const std::string& name = node.properties.text(property.name);
      const int line = node.properties.line(property.name);
      require_within_type(graph, id, find_node(graph, id, name).value_or(root_node), name, line);
      node.references[property.name] = look_up(graph, id, name, line);
    });
  }
  // The outputs of a Stack are checked in its copies.
  if (!node.is(Nesting::group) || !node.properties.has("outputs") || is_stack(node)) return;
  for (const yaml::Entry& output : node.properties.written("outputs").entries)
    attempt([&] { group_output(graph, id, output.key, output.line); });
}

}  // namespace ganglion
