#include "engine/runtime/checkpoints/graph_changes.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "formats/formula.hpp"

namespace ganglion {
namespace {

// A setup as a graph. Lists of values are only checksums there, so they are compared as they are written.
struct Side {
  Side(const Setup& setup, const Registry& registry) : setup(setup) {
    Diagnostics ignored("");
    graph = read_graph(setup.project, registry, ignored);
    index(setup.project.tree(), "");
  }

  void index(const yaml::Value& group, const std::string& prefix) {
    const yaml::Value* nodes = group.find("nodes");
    if (nodes == nullptr) return;
    for (const yaml::Entry& node : nodes->entries) {
      written[prefix + node.key] = &node.value;
      index(node.value, prefix + node.key + "/");
    }
  }

  std::string text_of(const Node& node, const Property& property) const {
    const auto own = written.find(node.address);
    const yaml::Value* value = own != written.end() ? own->second->find(property.name) : nullptr;
    if (value == nullptr) return property.fallback.empty() ? "not set" : property.fallback;
    return value->is_scalar() ? value->text : yaml::to_flow_text(*value);
  }

  std::optional<Wire> input(const Node& node, std::size_t port) const {
    std::optional<Wire> wire = port < node.inputs.size() ? node.inputs[port] : std::nullopt;
    // A damaged file may hold a cycle.
    for (std::size_t hops = 0; wire && hops < graph.nodes.size(); ++hops) {
      const Node& source = graph.nodes[wire->source];
      if (source.type == nullptr || !source.type->traits.is_identity_in_inference || source.inputs.empty()) break;
      wire = source.inputs[0];
    }
    return wire;
  }

  // A setup holds a Stack as a group of numbered copies.
  int copies_in(const std::string& group) const {
    int count = 0;
    while (graph.by_address.contains(fmt::format("{}/{}", group, count + 1))) ++count;
    return count;
  }

  const Setup& setup;
  Graph graph;
  std::map<std::string, const yaml::Value*> written;
};

bool is_wired(const Node& node) { return std::ranges::any_of(node.inputs, &std::optional<Wire>::has_value); }

// How a loss weighs its rows does not change what the weights compute.
bool weighs_rows(const NodeType& type, std::size_t port) {
  return type.traits.has_objective && port < type.ports.size() && type.ports[port].name == "weight";
}

bool is_same_value(const std::string& was, const std::string& is) {
  return was == is || (parse_number(was) && parse_number(was) == parse_number(is));
}

// One that only a rule uses, such as its rate, leaves the meaning of the weights alone.
bool constant_binds_weights(const Node& node, const std::string& name) {
  const auto in_constant = [&](const yaml::Entry& other) { return mentions_name(other.value.text, name); };
  return std::ranges::any_of(node.type->properties, [&](const Property& property) {
    if (!property.binds_weights || !node.properties.has(property.name)) return false;
    if (property.name == "constants")
      return std::ranges::any_of(node.properties.written("constants").entries, in_constant);
    return (property.is_text() || property.type == PropertyType::map) &&
           mentions_name(node.properties.text(property.name), name);
  });
}

std::string change_of_data(const DataRecipe& before, const DataRecipe& now) {
  if (std::string change = difference_between(before, now); !change.empty()) return change;
  if (before.scale != now.scale) return fmt::format("the scale {}, and now it is {}", before.scale, now.scale);
  const auto keys = [](std::vector<std::string> names) {
    for (std::string& name : names) name = folded(printable(name));
    return names;
  };
  if (before.target_names.empty() || now.target_names.empty() || keys(before.target_names) == keys(now.target_names))
    return "";
  return fmt::format("the targets {}, and now they are {}", list_text(before.target_names),
                     list_text(now.target_names));
}

class Comparison {
 public:
  Comparison(const Side& before, const Side& now) : before_(before), now_(now) {}

  Doubts run() {
    for (NodeId id = 1; id < std::ssize(now_.graph.nodes); ++id) {
      const auto old = before_.graph.by_address.find(now_.graph.nodes[id].address);
      if (old != before_.graph.by_address.end()) pair(old->second, id);
    }
    while (!open_.empty()) {
      const auto [old, id] = open_.back();
      open_.pop_back();
      compare(before_.graph.nodes[old], now_.graph.nodes[id]);
    }
    return std::move(doubts_);
  }

 private:
  void pair(NodeId old, NodeId id) {
    if (paired_.emplace(old, id).second) open_.emplace_back(old, id);
  }

  // A data set may stand in for another source or a world, and a model's own output for the text that it learned.
  bool stands_in(const Node& old, const Node& node) const {
    if (old.type == nullptr || node.type == nullptr) return true;
    const auto passes_gradient = [](const Node& each) { return find_named(each.type->tasks, "backward") != nullptr; };
    if (old.type == node.type || passes_gradient(old) || passes_gradient(node)) return false;
    return !is_wired(node) || (!is_wired(old) && !before_.setup.recipes.contains(old.address));
  }

  void compare(const Node& old, const Node& node) {
    if (stands_in(old, node) || !node.is(Nesting::leaf) || node.type->traits.is_identity_in_inference) return;
    if (old.type != node.type)
      return doubt(node,
                   fmt::format("'{}' was a {}, and now it is a {}", node.address, old.type->name, node.type->name));
    const auto trained = before_.setup.recipes.find(old.address);
    const auto own = now_.setup.recipes.find(node.address);
    if (trained != before_.setup.recipes.end() && own != now_.setup.recipes.end()) {
      if (const std::string change = change_of_data(trained->second, own->second); !change.empty())
        return doubt(node, fmt::format("'{}' had {}", node.address, change));
    }
    for (const Property& property : node.type->properties) compare(old, node, property);
    if (!node.type->names_its_inputs || old.input_names.empty() || node.input_names.empty()) {
      for (std::size_t port = 0; port < std::max(old.inputs.size(), node.inputs.size()); ++port) {
        if (!weighs_rows(*node.type, port)) compare(before_.input(old, port), now_.input(node, port), node);
      }
      return;
    }
    for (std::size_t port = 0; const std::string& name : node.input_names) {
      const auto old_port = std::ranges::find(old.input_names, name) - old.input_names.begin();
      compare(before_.input(old, old_port), now_.input(node, port++), node);
    }
  }

  // What a path or a node's name leads to is compared, and not how it is called.
  void compare(const Node& old, const Node& node, const Property& property) {
    const NodeTraits& traits = node.type->traits;
    const bool binds = traits.binds_weights ? property.binds_weights
                                            : std::ranges::count(traits.binding_properties, property.name) > 0;
    if (!binds || property.live || property.type == PropertyType::path || property.type == PropertyType::node) return;
    if (property.type == PropertyType::map && property.name == "constants") return compare_constants(old, node);
    const std::string was = before_.text_of(old, property);
    const std::string is = now_.text_of(node, property);
    const bool are_parsed = property.type != PropertyType::values && old.properties.has(property.name) &&
                            node.properties.has(property.name);
    if (are_parsed ? old.properties.exact_text(property.name) == node.properties.exact_text(property.name)
                   : is_same_value(was, is))
      return;
    if (property.type == PropertyType::code)
      return doubt(node, fmt::format("{}.{} has changed", node.address, property.name));
    doubt(node, fmt::format("{}.{} was {}, and now it is {}", node.address, property.name, was, is));
  }

  // One that is missing on either side shows as a change of the text that uses it.
  void compare_constants(const Node& old, const Node& node) {
    if (!old.properties.has("constants") || !node.properties.has("constants")) return;
    for (const yaml::Entry& constant : node.properties.written("constants").entries) {
      const yaml::Value* was = old.properties.written("constants").find(constant.key);
      const std::string& is = constant.value.text;
      if (was == nullptr || is_same_value(was->text, is) || !constant_binds_weights(node, constant.key)) continue;
      doubt(node, fmt::format("{}.constants.{} was {}, and now it is {}", node.address, constant.key, was->text, is));
    }
  }

  void compare(const std::optional<Wire>& was, const std::optional<Wire>& is, const Node& node) {
    if (!was || !is) {
      if (was || is) doubt(node, fmt::format("'{}' had {} wires", node.address, was ? "more" : "fewer"));
      return;
    }
    const Node& old_source = before_.graph.nodes[was->source];
    const Node& source = now_.graph.nodes[is->source];
    if (stands_in(old_source, source)) return;
    if (old_source.address != source.address) {
      if (const std::string change = change_of_stack_around(source); !change.empty()) return doubt(node, change);
    }
    const bool is_another = old_source.address != source.address && is_wired(source) &&
                            now_.graph.by_address.contains(old_source.address) &&
                            before_.graph.by_address.contains(source.address);
    if (old_source.type == source.type && was->block == is->block && !is_another) return pair(was->source, is->source);
    doubt(node, fmt::format("'{}' read {}.{}, and now it reads {}.{}", node.address, old_source.address, was->block,
                            source.address, is->block));
  }

  // With another count, a Stack's output comes from another copy.
  std::string change_of_stack_around(const Node& node) const {
    for (NodeId id = node.parent; id != root_node; id = now_.graph.nodes[id].parent) {
      const std::string& group = now_.graph.nodes[id].address;
      const int was = before_.copies_in(group);
      const int is = now_.copies_in(group);
      if (was > 0 && is > 0 && was != is) return fmt::format("{}.count was {}, and now it is {}", group, was, is);
    }
    return "";
  }

  void doubt(const Node& node, const std::string& change) {
    doubts_.emplace(node.address, "when the weights were trained, " + change);
  }

  const Side& before_;
  const Side& now_;
  std::set<std::pair<NodeId, NodeId>> paired_;
  std::vector<std::pair<NodeId, NodeId>> open_;
  Doubts doubts_;
};

}  // namespace

Doubts changes_between(const Setup& trained, const Setup& now, const Registry& registry) {
  if (&trained == &now) return {};
  return Comparison(Side(trained, registry), Side(now, registry)).run();
}

}  // namespace ganglion
