#include "editing/stack_edits.hpp"

#include <algorithm>

#include "editing/revision.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/wires.hpp"

namespace ganglion::editing {
namespace {

// The addresses of a group in all copies of the stacks around it.
std::vector<std::string> twins_of(const Graph& graph, const std::string& group) {
  if (in_first_copy(graph, group) == written_address(graph, group)) return {group};
  std::vector<std::string> twins;
  for (const Node& node : graph.nodes) {
    if (!node.is(Nesting::leaf) && in_first_copy(graph, node.address) == group) twins.push_back(node.address);
  }
  return twins;
}

// The innermost copy around a node, or the empty address.
std::string copy_around(const Graph& graph, std::string node) {
  do node = split_address(node).first;
  while (!node.empty() && !is_copy(graph, node));
  return node;
}

void follow_outputs(Draft& draft, const Graph& before, const std::string& copy, const Moves& moves) {
  const Properties& properties = before.nodes[before.by_address.at(copy)].properties;
  if (!properties.has("outputs")) return;
  yaml::Value outputs = properties.written("outputs");
  for (yaml::Entry& output : outputs.entries)
    output.value = yaml::Value::scalar(moved(address_in(copy, output.value.text), moves).substr(copy.size() + 1));
  if (yaml::same_content(outputs, properties.written("outputs"))) return;
  yaml::Value& stack = draft.written(copy);
  const yaml::Value* body = stack.find("nodes");
  // The last node is the output by itself, under any name.
  if (stack.find("outputs") == nullptr && body != nullptr && body->find(outputs.entries[0].value.text) != nullptr)
    return;
  set_in_order(stack, "outputs", std::move(outputs));
}

// Takes what single copies change in a node of the body to the node's new address, or away if that is empty.
void follow_changes(yaml::Value& stack, const std::string& from, const std::string& to) {
  if (stack.find("nodes") == nullptr) return;
  for (yaml::Entry& copy : stack.find("nodes")->entries) {
    const yaml::Value* found = is_copy_name(copy.key) ? find_description(copy.value, from) : nullptr;
    if (found == nullptr) continue;
    const yaml::Value change = *found;
    const auto place = [&](const auto& self, const std::string& address) -> yaml::Value& {
      const auto [group, name] = split_address(address);
      return address.empty() ? copy.value : self(self, group).map_at("nodes", true).map_at(name, true);
    };
    place(place, split_address(from).first).find("nodes")->erase(split_address(from).second);
    if (!to.empty()) place(place, to) = change;
  }
}

}  // namespace

bool is_copy(const Graph& graph, const std::string& address) {
  const auto found = graph.by_address.find(address);
  return found != graph.by_address.end() && is_stack(graph.nodes[graph.nodes[found->second].parent]);
}

std::string level_of(const Graph& graph, const std::string& group) {
  const std::string first = in_first_copy(graph, group);
  return is_copy(graph, first + "/1") ? first + "/1" : first;
}

Moves in_all_copies(const Graph& graph, const Moves& moves) {
  Moves all;
  for (const auto& [from, to] : moves) {
    const std::string copy = copy_around(graph, from);
    for (const std::string& twin : twins_of(graph, copy))
      all.emplace_back(twin + from.substr(copy.size()), twin + to.substr(copy.size()));
  }
  return all;
}

std::vector<std::string> in_all_copies(const Graph& graph, const std::vector<std::string>& nodes) {
  std::vector<std::string> all;
  for (const std::string& node : nodes) {
    const std::string copy = copy_around(graph, node);
    for (const std::string& twin : twins_of(graph, copy)) all.push_back(twin + node.substr(copy.size()));
  }
  return all;
}

std::vector<StackSource> stack_sources(const Graph& graph, NodeId consumer, NodeId source, const std::string& block) {
  std::vector<StackSource> found;
  const auto is_it = [&](const std::optional<Wire>& wire) {
    return wire && wire->source == source && wire->block == block;
  };
  for (NodeId id = graph.nodes[consumer].parent; id != root_node; id = graph.nodes[id].parent) {
    const Node& stack = graph.nodes[id];
    for (std::size_t port = 0; is_stack(stack) && port < stack.input_names.size(); ++port) {
      if (is_it(stack.inputs[port])) found.push_back({"", stack.input_names[port]});
    }
  }
  for (NodeId id = graph.nodes[source].parent; id != root_node; id = graph.nodes[id].parent) {
    const Node& stack = graph.nodes[id];
    if (!stack.is(Nesting::group) || (!is_stack(stack) && !stack.type->file) || !stack.properties.has("outputs") ||
        is_within(graph.nodes[consumer].address, stack.address))
      continue;
    const std::vector<yaml::Entry>& outputs = stack.properties.written("outputs").entries;
    for (auto output = outputs.rbegin(); output != outputs.rend(); ++output) {
      try {
        if (is_it(group_output(graph, id, output->key, 0)))
          found.insert(found.begin(), {stack.address, &*output == outputs.data() ? "" : output->key});
      } catch (const LineError&) {
        continue;  // the project shows that error
      }
    }
  }
  return found;
}

void set_body_output(Draft& draft, const std::string& copy, const std::string& source) {
  if (source.empty()) return draft.written(copy).erase("outputs");
  if (!is_within(source, copy)) refuse("the output of a Stack must come from a node in it");
  const Node& node = draft.node(node_of(source));
  std::string text = node.first_block() == member_of(source) ? node.address : source;
  for (const StackSource& inner :
       stack_sources(draft.graph(), draft.id_of(copy), draft.id_of(node.address), member_of(source))) {
    if (inner.stack.empty()) continue;
    text = inner.stack + (inner.member.empty() ? "" : "." + inner.member);
    break;
  }
  const Properties& properties = draft.node(copy).properties;
  yaml::Value outputs = properties.has("outputs") ? properties.written("outputs") : yaml::Value::map(true);
  const std::string name = outputs.entries.empty() ? "output" : outputs.entries.front().key;
  outputs.set(name, yaml::Value::scalar(text.substr(copy.size() + 1)));
  set_in_order(draft.written(copy), "outputs", std::move(outputs));
}

void follow_in_stacks(Draft& draft, const Graph& before, const Moves& moves, const std::vector<std::string>& removed) {
  // An edit moves nodes of one level.
  if (const std::string copy = moves.empty() ? "" : copy_around(before, moves[0].first); !copy.empty()) {
    follow_outputs(draft, before, copy, moves);
    for (const auto& [from, to] : moves)
      follow_changes(draft.written(copy), from.substr(copy.size() + 1), to.substr(copy.size() + 1));
  }
  for (const std::string& node : removed) {
    if (const std::string copy = copy_around(before, node); !copy.empty())
      follow_changes(draft.written(copy), node.substr(copy.size() + 1), "");
  }
}

void wire_new_stack(Draft& draft, const std::string& stack) {
  std::string source;
  std::vector<Inlet> inlets{{stack, 0}};
  for (const Node& node : draft.graph().nodes) {
    if (!is_within(node.address, stack) || is_in_later_copy(draft.graph(), draft.id_of(node.address))) continue;
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      const std::optional<Wire>& wire = node.inputs[port];
      if (!wire || is_within(draft.graph().nodes[wire->through].address, stack)) continue;
      const std::string block = draft.graph().nodes[wire->source].address + "." + wire->block;
      if (source.empty() && !is_within(block, stack)) source = block;
      if (block == source) inlets.push_back({node.address, port});
    }
  }
  if (source.empty()) return;
  for (const Inlet& inlet : inlets) connect(draft, source, inlet);
}

void collapse_stacks(yaml::Value& node) {
  if (const yaml::Value* first = is_stack(node) ? find_description(node, "1") : nullptr)
    node.set("nodes", yaml::Value(*first->find("nodes")));
  if (node.find("nodes") == nullptr) return;
  for (yaml::Entry& inner : node.find("nodes")->entries) collapse_stacks(inner.value);
}

}  // namespace ganglion::editing
