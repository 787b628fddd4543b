#include "editing/clipboard.hpp"

#include <algorithm>

#include "editing/node_edits.hpp"

namespace ganglion::editing {
namespace {

constexpr const char* no_nodes =
    "the clipboard holds no nodes; they are YAML such as 'hidden: {type: Dense, units: 8}'";

yaml::Value parse_clipping(const std::string& text) {
  try {
    return yaml::parse(text);
  } catch (const LineError&) {
    throw InputError(no_nodes);
  }
}

}  // namespace

std::string copy_nodes(Draft& draft, const std::vector<std::string>& nodes, const Positions& positions) {
  yaml::Value entries = yaml::Value::map();
  for (const Node& node : draft.graph().nodes) {
    if (std::ranges::find(nodes, node.address) != nodes.end()) entries.entries.push_back(draft.entry_of(node.address));
  }
  const std::string parent = split_address(nodes.at(0)).first;
  Positions relative;
  for (const auto& [address, point] : positions) {
    if (std::ranges::any_of(nodes,
                            [&, &address = address](const std::string& node) { return is_within(address, node); }))
      relative[address.substr(parent.empty() ? 0 : parent.size() + 1)] = point;
  }
  Draft clipping(Project::from_text("nodes:\n" + yaml::to_block_text(entries, 2), ""), draft.registry());
  set_positions(clipping, relative);
  return clipping.project().text();
}

// The nodes arrive in a group of their own, where their wires find each other first, and that group is then dissolved.
std::vector<std::string> paste_nodes(Draft& draft, const std::string& group, const std::string& text, Point corner) {
  const yaml::Value clipping = parse_clipping(text);
  const yaml::Value* listed = clipping.find("nodes");
  yaml::Value nodes = listed != nullptr && listed->find("type") == nullptr ? *listed : clipping;
  const auto is_node = [](const yaml::Entry& entry) {
    return is_node_name(entry.key) && entry.value.find("type") != nullptr;
  };
  if (nodes.entries.empty() || !std::ranges::all_of(nodes.entries, is_node)) throw InputError(no_nodes);
  for (yaml::Entry& entry : nodes.entries) entry.lines = nodes.flow ? "" : yaml::lines_of(text, entry);
  nodes.flow = false;

  const auto plain = std::ranges::find(draft.registry(), Nesting::group, &NodeType::nesting);
  const std::string holder = rename_node(draft, add_node(draft, group, *plain), "(pasted)");
  draft.written(holder).set("nodes", nodes);
  Positions positions;
  for (const auto& [address, point] : read_editor_section(clipping).positions)
    positions[address_in(holder, address)] = point;
  positions.try_emplace(address_in(holder, nodes.entries[0].key), corner);
  shift_level(positions, holder, corner);
  set_positions(draft, positions);
  draft.settle();
  std::vector<std::string> pasted = ungroup(draft, holder, true);
  draft.set_moves({});
  return pasted;
}

}  // namespace ganglion::editing
