#include "editing/splice.hpp"

#include <algorithm>

#include "editing/node_edits.hpp"
#include "editing/stack_edits.hpp"
#include "engine/project/wires.hpp"

namespace ganglion::editing {
namespace {

// Null if there is none. A unit's own ports only steer it, so they do not count.
const Link* first_link_into(const Diagram& diagram, int index) {
  const Card& card = diagram.cards[index];
  const auto own_ports = card.type != nullptr && card.type->nesting == Nesting::unit ? std::ssize(card.type->ports) : 0;
  const Link* first = nullptr;
  for (const Link& link : diagram.links) {
    if (link.to.card == index && link.to.socket >= own_ports && (first == nullptr || link.to.socket < first->to.socket))
      first = &link;
  }
  return first;
}

}  // namespace

bool can_stand_on_a_wire(const NodeType* type) {
  return type != nullptr && (type->nesting == Nesting::leaf || type->file) && !type->ports.empty() &&
         !(type->blocks.empty() && type->outputs_property.empty());
}

std::string first_output(Draft& draft, const std::string& node) {
  const Node& found = draft.node(node);
  if (found.is(Nesting::group) && found.properties.has("outputs")) {
    const Wire wire = group_output(draft.graph(), draft.id_of(node), "", 0);
    return draft.graph().nodes[wire.source].address + "." + wire.block;
  }
  if (found.first_block().empty()) refuse("'{}' has no output to wire", node);
  return node + "." + found.first_block();
}

void insert_on_wire(Draft& draft, const std::string& node, const std::string& source,
                    const std::vector<Inlet>& inlets) {
  connect(draft, source, {node, 0});
  const std::string output = first_output(draft, node);
  for (const Inlet& inlet : inlets) connect(draft, output, inlet);
}

void remove_and_rejoin(Draft& draft, const Diagram& diagram, const std::vector<std::string>& nodes) {
  const auto goes = [&](int card) {
    return !diagram.cards[card].is_border() && std::ranges::count(nodes, diagram.cards[card].address) > 0;
  };
  for (const Link& link : diagram.links) {
    if (!goes(link.from.card) || goes(link.to.card)) continue;
    const Link* upstream = &link;
    // The nodes may form a cycle.
    for (std::size_t hops = 0; hops < nodes.size() && upstream != nullptr && goes(upstream->from.card); ++hops)
      upstream = first_link_into(diagram, upstream->from.card);
    if (upstream == nullptr || goes(upstream->from.card)) continue;
    const std::string& source = diagram.cards[upstream->from.card].outputs[upstream->from.socket].block;
    for (const Inlet& inlet : diagram.cards[link.to.card].inputs[link.to.socket].inlets) {
      // A Stack's body cannot pass on its input untouched.
      if (!is_copy(draft.graph(), inlet.node) || is_within(source, inlet.node)) connect(draft, source, inlet);
    }
  }
  remove_nodes(draft, nodes);
}

}  // namespace ganglion::editing
