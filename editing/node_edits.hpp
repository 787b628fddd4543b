// Edits of nodes. Each leaves every wire meaning what it did, and the draft settled.
#pragma once

#include <string>
#include <vector>

#include "editing/draft.hpp"

namespace ganglion::editing {

// Those that make a node return its address. Equations start as an example, which uses an input if it `gets_a_wire`.
std::string add_node(Draft& draft, const std::string& level, const NodeType& type, bool gets_a_wire = false);
void remove_nodes(Draft& draft, const std::vector<std::string>& nodes);
std::string rename_node(Draft& draft, const std::string& node, const std::string& name);

// The nodes must have one parent.
std::string group_nodes(Draft& draft, const std::vector<std::string>& nodes, const NodeType& type);
// Nodes that `are_new` to the project fall under a network's patterns by their names, as added ones do.
std::vector<std::string> ungroup(Draft& draft, const std::string& group, bool are_new = false);

// The address is such as `net.rate` or `cell.constants.leak`, or `.seed` for the project's own. Empty text takes a
// property away.
void set_property(Draft& draft, const std::string& address, const std::string& text);
void switch_task(Draft& draft, const std::string& node, const std::string& task, bool on);

// The value as `set_property` would take it.
std::string property_text(const yaml::Value& value);
// What `set_property` would write. The property may be null.
yaml::Value property_value(const Property* property, const std::string& text);

struct Setting {
  double value;
  double low;
  double high;
};
// Of a node whose type has a control, if its properties allow one.
std::optional<Setting> control_setting(const Node& node);

}  // namespace ganglion::editing
