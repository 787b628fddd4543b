#include "editing/inner_names.hpp"

#include <algorithm>
#include <set>

#include "editing/editor_section.hpp"
#include "editing/stack_edits.hpp"
#include "engine/model/node_patterns.hpp"
#include "engine/project/stacks.hpp"

namespace ganglion::editing {
namespace {

using Learners = std::set<std::string>;

Learners picked_by(const Graph& graph, NodeId network, const std::string& pattern) {
  Learners nodes;
  for (NodeId id = network + 1; id < std::ssize(graph.nodes); ++id) {
    if (may_learn(graph.nodes[id]) && pattern_picks(graph, network, pattern, id)) nodes.insert(graph.nodes[id].address);
  }
  return nodes;
}

std::string as_pattern(const std::string& name) {
  std::string pattern;
  for (const char c : name) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

// Of one network.
struct PatternFollower {
  const Graph& before;
  NodeId old_id;
  const Graph& after;
  NodeId new_id;
  const Moves& moves;
  const std::vector<std::string>& removed;

  // Empty if all that it picked is gone.
  std::vector<std::string> follow(const std::string& pattern) const {
    const Learners old = picked_by(before, old_id, pattern);
    if (old.empty()) return {pattern};  // the project shows that error
    Learners wanted;
    for (const std::string& node : old) {
      if (!is_removed(node, moves, removed)) wanted.insert(moved(node, moves));
    }
    if (wanted.empty()) return {};
    for (const std::string& candidate : candidates(pattern)) {
      if (picked_by(after, new_id, candidate) == wanted) return {candidate};
    }
    return listed(wanted);
  }

  // Those that keep the user's way of writing it.
  std::vector<std::string> candidates(const std::string& pattern) const {
    const std::string old_prefix = before.nodes[old_id].address + "/";
    const std::string prefix = after.nodes[new_id].address + "/";
    const bool is_whole = pattern.starts_with(old_prefix);
    std::vector<std::string> found{pattern};
    if (const std::string now = moved(is_whole ? pattern : old_prefix + pattern, moves); now.starts_with(prefix))
      found.push_back(is_whole ? now : now.substr(prefix.size()));
    // As `blocks/*/layer` names a node in every copy of a Stack.
    const auto [group, name] = split_address(pattern);
    if (!moves.empty() && split_address(moves[0].first).second == name)
      found.push_back(address_in(group, split_address(moves[0].second).second));
    return found;
  }

  // A group's name stands for its nodes wherever it can.
  std::vector<std::string> listed(Learners wanted) const {
    const std::string prefix = after.nodes[new_id].address + "/";
    std::vector<std::string> names;
    for (const Node& node : after.nodes) {
      const auto is_in_it = [&](const std::string& each) { return is_within(each, node.address); };
      if (!node.address.starts_with(prefix) || std::ranges::none_of(wanted, is_in_it)) continue;
      const std::string name = as_pattern(node.address.substr(prefix.size()));
      if (!node.is(Nesting::leaf) && !std::ranges::includes(wanted, picked_by(after, new_id, name))) continue;
      names.push_back(name);
      std::erase_if(wanted, is_in_it);
    }
    return names;
  }
};

void follow_list(Draft& draft, const PatternFollower& follower, const std::string& property) {
  const Properties& properties = follower.before.nodes[follower.old_id].properties;
  if (!properties.has(property)) return;
  std::vector<std::string> patterns;
  for (const std::string& pattern : properties.names(property))
    std::ranges::copy(follower.follow(pattern), std::back_inserter(patterns));
  // Without its last name, `train` or a `freeze` beside it would change which of the other nodes learn. So that name
  // stays, and its error asks for a new one.
  if (patterns == properties.names(property) || (patterns.empty() && properties.has("train"))) return;
  yaml::Value& network = draft.written(follower.after.nodes[follower.new_id].address);
  if (patterns.empty()) return network.erase(property);
  const bool is_one = patterns.size() == 1 && network.find(property) != nullptr && network.find(property)->is_scalar();
  network.set(property, is_one ? yaml::Value::scalar(patterns[0]) : list_of(patterns));
}

void follow_factors(Draft& draft, const PatternFollower& follower, const std::string& property) {
  const Properties& properties = follower.before.nodes[follower.old_id].properties;
  if (!properties.has(property)) return;
  const yaml::Value& old = properties.written(property);
  yaml::Value factors = yaml::Value::map(old.flow);
  for (const yaml::Entry& entry : old.entries) {
    for (const std::string& pattern : follower.follow(entry.key)) {
      factors.erase(pattern);  // the last one counts
      factors.set(pattern, entry.value);
    }
  }
  if (yaml::same_content(factors, old)) return;
  yaml::Value& network = draft.written(follower.after.nodes[follower.new_id].address);
  if (factors.entries.empty()) return network.erase(property);
  network.set(property, std::move(factors));
}

}  // namespace

void follow_group_outputs(Draft& draft, const Graph& before, const Moves& moves,
                          const std::vector<std::string>& removed) {
  for (NodeId id = 1; id < std::ssize(before.nodes); ++id) {
    const Node& group = before.nodes[id];
    if (!group.is(Nesting::group) || !group.properties.has("outputs") || is_stack(group) ||
        is_copy(before, group.address) || is_in_later_copy(before, id) || is_removed(group.address, moves, removed) ||
        moved(group.address, moves) != group.address)
      continue;
    const yaml::Value& old = group.properties.written("outputs");
    yaml::Value outputs = yaml::Value::map(old.flow);
    for (const yaml::Entry& output : old.entries) {
      const std::string source = address_in(group.address, output.value.text);
      if (!is_removed(source, moves, removed))
        outputs.set(output.key, yaml::Value::scalar(moved(source, moves).substr(group.address.size() + 1)));
    }
    if (yaml::same_content(outputs, old)) continue;
    yaml::Value& written = draft.written(group.address);
    written.set("outputs", outputs);
    if (outputs.entries.empty()) written.erase("outputs");
  }
}

void follow_patterns(Draft& draft, const Graph& before, const Moves& moves, const std::vector<std::string>& removed) {
  for (NodeId id = 1; id < std::ssize(before.nodes); ++id) {
    const Node& network = before.nodes[id];
    if (!network.is(Nesting::unit) || is_in_later_copy(before, id) || is_removed(network.address, moves, removed))
      continue;
    const PatternFollower follower{before, id,     draft.graph(), draft.id_of(moved(network.address, moves)),
                                   moves,  removed};
    follow_list(draft, follower, "freeze");
    follow_list(draft, follower, "train");
    follow_factors(draft, follower, "rate_factors");
  }
}

}  // namespace ganglion::editing
