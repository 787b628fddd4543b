#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/node_traits.hpp"
#include "engine/project/property.hpp"

namespace ganglion {

class NodeBuilder;
struct TypeFile;

struct Port {
  std::string name;
  std::string help;
  bool optional = false;
  PortKind kind = PortKind::rows;
};

struct Described {
  std::string name;
  std::string help;
};

enum class Nesting {
  leaf,
  group,  // only organises its nodes
  unit,   // runs its nodes as one
};

// The names of a number property and of the two that bound it.
struct Control {
  std::string value;
  std::string low;
  std::string high;
};

struct NodeType {
  std::string name;
  std::string summary;
  Nesting nesting = Nesting::leaf;
  std::vector<Port> ports;
  bool any_number_of_inputs = false;  // its one port repeats
  bool names_its_inputs = false;      // `inputs` maps any names to sources
  bool allows_open_inputs = false;    // a named input may lead to a group's optional port that has no wire
  std::vector<Property> properties;
  std::vector<Described> blocks;    // the first is what a wire from the node carries
  std::string outputs_property;     // in place of `blocks`, one that lists their names
  bool outputs_its_inputs = false;  // beside `blocks` it has one for each named input
  std::vector<Described> tasks;     // in running order

  // Checks shapes, and declares blocks and tasks. A unit is built before its nodes.
  std::function<void(NodeBuilder&)> build;

  // For a node that can close a cycle. Where this holds it waits for no input in its unit, and `build` sees none.
  // `finish` is called with the inputs once every node is built.
  std::function<bool(const Properties&)> runs_ahead;
  std::function<void(NodeBuilder&)> finish;

  NodeTraits traits;

  std::string category;            // for the editor's palette and colours
  std::optional<Control> control;  // shown on the node

  std::shared_ptr<const TypeFile> file;  // that declares it, if one does

  // The last port stands for any inputs beyond it.
  PortKind port_kind(std::size_t input) const { return ports.at(std::min(input, ports.size() - 1)).kind; }
};

using Registry = std::vector<NodeType>;

template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Named& item : items) names.push_back(item.name);
  return names;
}

// Null if there is none.
template <class Named>
const Named* find_named(const std::vector<Named>& items, std::string_view name) {
  for (const Named& item : items) {
    if (item.name == name) return &item;
  }
  return nullptr;
}

}  // namespace ganglion
