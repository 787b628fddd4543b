#include "editing/wiring.hpp"

#include <algorithm>

#include "editing/inputs.hpp"
#include "editing/node_edits.hpp"
#include "editing/stack_edits.hpp"
#include "engine/model/model.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/wires.hpp"

namespace ganglion::editing {
namespace {

// The shortest end of the node's address that `means_it`.
template <class Test>
std::string shortest_name(const std::string& node, const std::string& consumer, Test means_it) {
  for (std::size_t begin = node.rfind('/') + 1;; begin = node.rfind('/', begin - 2) + 1) {
    if (means_it(node.substr(begin))) return node.substr(begin);
    if (begin < 2) break;
  }
  refuse("'{}' could not name '{}', since a nearer '{}' would hide it; use another name", consumer, node,
         node.substr(0, node.find('/')));
}

std::string spell_source(Draft& draft, const std::string& consumer, const std::string& node, const std::string& block,
                         bool name_the_block) {
  const std::string suffix = block == draft.node(node).first_block() && !name_the_block ? "" : "." + block;
  const auto means_it = [&](const std::string& text) {
    try {
      const std::optional<Wire> wire = read_wire(draft.graph(), draft.id_of(consumer), yaml::Value::scalar(text));
      return wire && wire->source == draft.id_of(node) && wire->block == block;
    } catch (const LineError&) {
      return false;
    }
  };
  const auto spell = [&](const std::string& address, const std::string& end) {
    return shortest_name(address, consumer, [&](const std::string& name) { return means_it(name + end); }) + end;
  };
  for (const auto& [stack, member] : stack_sources(draft.graph(), draft.id_of(consumer), draft.id_of(node), block)) {
    if (!stack.empty()) return spell(stack, member.empty() ? "" : "." + member);
    if (means_it(member)) return member;
  }
  return spell(node, suffix);
}

void set_wire(Draft& draft, const std::string& source, const Inlet& inlet) {
  if (is_copy(draft.graph(), inlet.node)) {
    set_body_output(draft, inlet.node, source);
    return draft.settle();
  }
  Inputs inputs(draft, inlet.node);
  inputs.set(inlet.port, spell_source(draft, inlet.node, node_of(source), member_of(source), false));
  inputs.write();
  draft.settle();
}

std::size_t nodes_in_order(const Graph& graph) {
  Diagnostics ignored("");
  std::size_t count = 0;
  for (const std::vector<NodeId>& members : order_nodes(graph, ignored).members) count += members.size();
  return count;
}

// Until the cycle is closed the source may have no shape, so a guess goes round until it comes back unchanged.
void fit_delay(Draft& draft, const std::string& delay, const std::string& property, const std::string& source,
               Shape shape) {
  for (int round = 0; round < 3; ++round) {
    set_property(draft, delay + "." + property, shape_text(shape));
    Diagnostics ignored("");
    const Model model = build_model(draft.project(), draft.registry(), ignored);
    const Block* block = model.find_block(source);
    if (block == nullptr || block->shape == shape) return;
    shape = block->shape;
  }
}

void insert_delay(Draft& draft, const std::string& source, const Inlet& inlet, const Project& before) {
  const auto type = std::ranges::find_if(draft.registry(),
                                         [](const NodeType& each) { return each.runs_ahead && !each.traits.is_world; });
  if (type == draft.registry().end()) return;
  const auto shape = std::ranges::find(type->properties, PropertyType::sizes, &Property::type);
  // Around both ends, and so outside any unit that the cycle leaves.
  std::string group = split_address(inlet.node).first;
  while (!is_within(split_address(node_of(source)).first, group)) group = split_address(group).first;

  const std::string delay = add_node(draft, group, *type);
  set_wire(draft, source, {delay, 0});
  set_wire(draft, delay + "." + type->blocks[0].name, inlet);
  Diagnostics ignored("");
  const Model model = build_model(before, draft.registry(), ignored);
  const Block* known = model.find_block(source);
  fit_delay(draft, delay, shape->name, source, known != nullptr ? known->shape : Shape{1, 1});
}

}  // namespace

void connect(Draft& draft, const std::string& source, const Inlet& inlet) {
  const Project before = draft.project();
  const std::size_t ordered = nodes_in_order(draft.graph());
  set_wire(draft, source, inlet);
  if (nodes_in_order(draft.graph()) < ordered) insert_delay(draft, source, inlet, before);
}

void disconnect(Draft& draft, const std::vector<Inlet>& inlets) {
  std::map<std::string, Inputs> changed;
  for (const Inlet& inlet : inlets) {
    if (is_copy(draft.graph(), inlet.node)) {
      set_body_output(draft, inlet.node, "");
    } else {
      changed.try_emplace(inlet.node, draft, inlet.node).first->second.set(inlet.port, "");
    }
  }
  for (auto& [node, inputs] : changed) inputs.write();
  draft.settle();
}

Meanings::Meanings(Draft& draft) : graph_(draft.graph()) {
  const std::vector<Node>& nodes = graph_.nodes;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    if (is_in_later_copy(graph_, id)) continue;
    const Node& node = nodes[id];
    Consumer consumer{node.address, {}, {}};
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      if (const std::optional<Wire>& wire = node.inputs[port])
        consumer.sources.push_back({port, nodes[wire->source].address, wire->block, nodes[wire->through].address});
    }
    for (const auto& [property, id] : node.references) {
      // One without its property follows from the group's `share`.
      if (node.properties.has(property)) consumer.references[property] = nodes[id].address;
    }
    if (!consumer.sources.empty() || !consumer.references.empty()) consumers_.push_back(std::move(consumer));
  }
}

void Meanings::restore(Draft& draft, const Moves& moves, const std::vector<std::string>& removed) const {
  const auto is_gone = [&](const std::string& node) { return is_removed(node, moves, removed); };
  const Graph& graph = draft.graph();
  for (const Consumer& consumer : consumers_) {
    if (is_gone(consumer.node)) continue;
    const std::string address = moved(consumer.node, moves);
    const Node& node = draft.node(address);
    std::optional<Inputs> inputs;
    for (const Source& old : consumer.sources) {
      const std::optional<Wire>& wire = node.inputs.at(old.port);
      const std::string source = moved(old.node, moves);
      // The group's own wire is mended in its turn.
      const bool keeps_its_group = !old.through.empty() && !is_gone(old.through) &&
                                   (!wire || graph.nodes[wire->through].address == moved(old.through, moves));
      const bool means_the_same =
          wire && wire->through == root_node && graph.nodes[wire->source].address == source && wire->block == old.block;
      if (keeps_its_group || (means_the_same && !is_gone(old.node))) continue;
      if (!inputs) inputs.emplace(draft, address);
      // A wire that names a Stack carries whatever is now its output.
      const std::optional<NodeId> named = find_node(graph, draft.id_of(address), node_of(inputs->source(old.port)));
      if (named && is_stack(graph.nodes[*named]) && is_within(source, graph.nodes[*named].address)) continue;
      const bool names_the_block = inputs->source(old.port).find('.') != std::string::npos;
      inputs->set(old.port, is_gone(old.node) ? "" : spell_source(draft, address, source, old.block, names_the_block));
    }
    if (inputs) inputs->write();
    for (const auto& [property, old] : consumer.references) {
      if (is_gone(old)) {
        draft.written(address).erase(property);
        continue;
      }
      const NodeId wanted = draft.id_of(moved(old, moves));
      const auto means_it = [&](const std::string& name) {
        return find_node(graph, draft.id_of(address), name) == wanted;
      };
      if (!means_it(node.properties.text(property)))
        draft.written(address).set(property, yaml::Value::scalar(shortest_name(moved(old, moves), address, means_it)));
    }
  }
  draft.settle();
}

}  // namespace ganglion::editing
