#include "editing/diagram.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "editing/node_edits.hpp"
#include "editing/stack_edits.hpp"
#include "engine/project/stacks.hpp"
#include "engine/project/wires.hpp"

namespace ganglion::editing {
namespace {

constexpr const char* more = "more…";

std::vector<Socket> own_inputs(const Node& node) {
  std::vector<Socket> sockets;
  if (node.type == nullptr) return sockets;
  const NodeType& type = *node.type;
  const bool grows = type.any_number_of_inputs || type.names_its_inputs;
  const auto count = static_cast<int>(grows ? node.inputs.size() : type.ports.size());
  for (int port = 0; port < count; ++port) {
    const Port& declared = type.ports[grows ? 0 : port];
    const std::string label = type.names_its_inputs ? node.input_names[port]
                              : grows               ? fmt::format("input {}", port + 1)
                                                    : declared.name;
    sockets.push_back({label, declared.help, "", {{node.address, port}}, declared.optional && !grows});
  }
  const bool has_open_port = !node.inputs.empty() && !node.inputs.back() && type.any_number_of_inputs;
  if (grows && (type.nesting == Nesting::leaf || is_stack(node)) && !has_open_port)
    sockets.push_back({more, "another input", "", {{node.address, count}}, true});
  return sockets;
}

// Of a Stack or of one of its copies, as far as they lead to a block.
std::vector<std::pair<std::string, Wire>> outputs_of_group(const Graph& graph, const Node& group) {
  std::vector<std::pair<std::string, Wire>> outputs;
  if (!group.properties.has("outputs")) return outputs;
  for (const yaml::Entry& output : group.properties.written("outputs").entries) {
    try {
      outputs.emplace_back(output.key, group_output(graph, graph.by_address.at(group.address), output.key, 0));
    } catch (const LineError&) {
      break;  // the project shows that error
    }
  }
  return outputs;
}

// With `all`, weights and state too.
std::vector<Socket> own_outputs(const Model& model, const Node& node, bool all) {
  std::vector<Socket> sockets;
  if (is_stack(node) && !all) {
    for (const auto& [name, wire] : outputs_of_group(model.graph, node))
      sockets.push_back({name, "of the last copy", model.graph.nodes[wire.source].address + "." + wire.block});
  }
  if (!node.is(Nesting::leaf)) return sockets;
  const BuiltNode& built = model.nodes[model.graph.by_address.at(node.address)];
  const std::vector<Described> blocks = node.declared_blocks();
  for (const Described& declared : blocks) {
    const std::string address = node.address + "." + declared.name;
    const Block* block = model.find_block(address);
    const bool is_first = &declared == blocks.data();
    const bool is_offered =
        built.built ? block != nullptr && block->can_be_wired() && (all || !block->is_carried()) : all;
    if (is_first || is_offered) sockets.push_back({declared.name, declared.help, address});
  }
  // Such as a Fork's later parts, which no type can list.
  for (const BlockId id : built.blocks) {
    const Block& block = model.blocks[id];
    if (block.role == Role::output && block.can_be_wired() && find_named(blocks, member_of(block.address)) == nullptr)
      sockets.push_back({member_of(block.address), "", block.address});
  }
  return sockets;
}

bool is_behind(const Node& node, const Card& card) {
  if (node.type == nullptr) return false;
  return card.is_border() ? !is_within(split_address(node.address).first, card.address)
                          : is_within(node.address, card.address);
}

class DiagramBuilder {
 public:
  DiagramBuilder(const Revision& revision, const std::string& group)
      : revision_(revision),
        graph_(revision.graph()),
        group_(group),
        level_(group.empty() ? root_node : graph_.by_address.at(group)) {}

  Diagram build() {
    add_cards();
    for (const Diagnostic& problem : revision_.problems) add_problem(problem);
    for (const std::optional<Wire>& wire : graph_.nodes[level_].inputs) {
      if (wire && graph_.nodes[level_].is(Nesting::group)) source_end(*wire);
    }
    if (is_copy(graph_, group_)) add_ends_of_body();
    for (NodeId id = 1; id < std::ssize(graph_.nodes); ++id) {
      if (is_in_later_copy(graph_, id)) continue;
      for (int port = 0; port < std::ssize(graph_.nodes[id].inputs); ++port) add_link(id, port);
    }
    for (Card& card : diagram_.cards) {
      const char* help = card.is_border() ? "a wire to or from any node outside" : "a wire to or from any node inside";
      const bool has_named_inputs = card.kind == Card::Kind::group && is_stack(*revision_.find_node(card.address));
      if ((card.kind == Card::Kind::group && !has_named_inputs) || card.kind == Card::Kind::outputs)
        card.inputs.push_back({more, help, "", {}, true});
      if (card.kind == Card::Kind::group || card.kind == Card::Kind::inputs)
        card.outputs.push_back({more, help, "", {}, true});
    }
    return std::move(diagram_);
  }

 private:
  static constexpr int outside = -1;
  static constexpr int inputs_card = 0;
  static constexpr int outputs_card = 1;

  void add_cards() {
    if (level_ != root_node)
      diagram_.cards = {{Card::Kind::inputs, group_, "Inputs"}, {Card::Kind::outputs, group_, "Outputs"}};
    cards_.assign(graph_.nodes.size(), outside);
    for (NodeId id = 1; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      cards_[id] = node.parent == level_ ? static_cast<int>(diagram_.cards.size()) : cards_[node.parent];
      if (node.parent != level_) continue;
      const bool is_group = node.type != nullptr && !node.is(Nesting::leaf);
      diagram_.cards.push_back({is_group ? Card::Kind::group : Card::Kind::node, node.address,
                                split_address(node.address).second, node.type, summary_of(revision_, node),
                                own_inputs(node), own_outputs(*revision_.model, node, false)});
    }
  }

  // What the body of a Stack takes, under the names that it has for them, and what it passes on.
  void add_ends_of_body() {
    const Node& stack = graph_.nodes[graph_.nodes[level_].parent];
    for (std::size_t port = 0; port < stack.input_names.size(); ++port) {
      if (!stack.inputs[port]) continue;
      // A wrong wire may come from the body itself.
      const auto [card, socket] = source_end(*stack.inputs[port]);
      if (card == inputs_card) diagram_.cards[card].outputs[socket].label = stack.input_names[port];
    }
    diagram_.cards[outputs_card].inputs.push_back({"next copy", "and from the last, the output", "", {{group_, 0}}});
    const auto outputs = outputs_of_group(graph_, graph_.nodes[level_]);
    if (outputs.empty()) return;
    const Block* block = revision_.model->find_block(block_of(outputs[0].second));
    diagram_.links.push_back(
        {source_end(outputs[0].second), {outputs_card, 0}, block != nullptr ? block->shape : Shape{}});
  }

  void add_problem(const Diagnostic& problem) {
    const auto id = graph_.by_address.find(in_first_copy(graph_, problem.node));
    if (id == graph_.by_address.end() || cards_[id->second] == outside) return;
    Card& card = diagram_.cards[cards_[id->second]];
    card.problems.push_back(problem);
    if (card.address == problem.node && problem.port >= 0 && problem.port < std::ssize(card.inputs))
      card.inputs[problem.port].problem = problem.cause;
  }

  // Relative to the group that the reader is in, and without the block if it is the node's first.
  std::string label_of(const Wire& wire, const std::string& group) const {
    const Node& node = graph_.nodes[wire.source];
    const bool is_first = node.first_block() == wire.block;
    return (!group.empty() && node.address.starts_with(group + "/") ? node.address.substr(group.size() + 1)
                                                                    : node.address) +
           (is_first || wire.block.empty() ? "" : "." + wire.block);
  }

  std::string block_of(const Wire& wire) const { return graph_.nodes[wire.source].address + "." + wire.block; }

  Link::End source_end(const Wire& wire) {
    const int index = cards_[wire.source] == outside ? inputs_card : cards_[wire.source];
    Card& card = diagram_.cards[index];
    const auto socket =
        static_cast<int>(std::ranges::find(card.outputs, block_of(wire), &Socket::block) - card.outputs.begin());
    if (socket == std::ssize(card.outputs)) {
      const std::string label = card.kind == Card::Kind::node
                                    ? wire.block
                                    : label_of(wire, card.is_border() ? split_address(group_).first : card.address);
      card.outputs.push_back({label, block_of(wire), block_of(wire)});
    }
    return {index, socket};
  }

  void add_link(NodeId id, int port) {
    const Node& node = graph_.nodes[id];
    const std::optional<Wire>& wire = node.inputs[port];
    // A wire through the input of a group on this level is drawn as that input's.
    if (!wire || cards_[wire->through] != outside) return;
    // With a count of 1, the readers of a Stack read its first copy.
    if (cards_[id] == outside && is_copy(graph_, group_) &&
        !stack_sources(graph_, id, wire->source, wire->block).empty())
      return;
    const bool is_own_port = node.parent == level_;
    if (cards_[id] == cards_[wire->source] && !is_own_port) return;

    Link::End to{cards_[id] == outside ? outputs_card : cards_[id], port};
    std::vector<Socket>& inputs = diagram_.cards[to.card].inputs;
    if (!is_own_port) {
      const auto [known, is_new] = crossings_.try_emplace({to.card, block_of(*wire)}, static_cast<int>(inputs.size()));
      to.socket = known->second;
      if (is_new) inputs.push_back({cards_[id] == outside ? node.address : label_of(*wire, group_)});
      Socket& socket = inputs[to.socket];
      socket.inlets.push_back({node.address, port});
      socket.help += (is_new ? "to " : ", ") + node.address;
      for (const Diagnostic& problem : revision_.problems) {
        if (problem.port == port && problem.node == node.address) socket.problem = problem.cause;
      }
      if (!is_new) return;
    }
    const Block* block = revision_.model->find_block(block_of(*wire));
    diagram_.links.push_back({source_end(*wire), to, block != nullptr ? block->shape : Shape{}});
  }

  const Revision& revision_;
  const Graph& graph_;
  std::string group_;
  NodeId level_;
  std::vector<int> cards_;  // for each node, the card that it is or lies in
  std::map<std::pair<int, std::string>, int> crossings_;
  Diagram diagram_;
};

template <class SocketsOf>
std::vector<Socket> sockets_behind(const Revision& revision, const Card& card, SocketsOf sockets_of) {
  std::vector<Socket> sockets;
  for (const Node& node : revision.graph().nodes) {
    if (!is_behind(node, card)) continue;
    for (Socket& socket : sockets_of(node)) {
      socket.label = node.address + "." + socket.label;
      sockets.push_back(std::move(socket));
    }
  }
  return sockets;
}

}  // namespace

std::string summary_of(const Revision& revision, const Node& node) {
  constexpr std::size_t longest_list = 16;
  std::vector<std::string> parts;
  const yaml::Value* description = find_description(revision.whole, node.address);
  if (node.type == nullptr || description == nullptr) return "";
  for (const yaml::Entry& entry : description->entries) {
    const Property* property = find_named(node.type->properties, entry.key);
    const std::string text = property_text(entry.value);
    if (property == nullptr || node.type->control || text.find('\n') != std::string::npos) continue;
    if (property->type == PropertyType::choice || (property->type == PropertyType::text && property->required)) {
      parts.push_back(text);
    } else if (property->type == PropertyType::path) {
      if (property == node.type->properties.data()) parts.push_back(text.substr(text.rfind('/') + 1));
    } else if (text.size() <= longest_list) {
      parts.push_back(entry.key + " " + text);
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Diagram diagram_of(const Revision& revision, const std::string& group) {
  return DiagramBuilder(revision, level_of(revision.graph(), group)).build();
}

std::vector<Socket> outputs_behind(const Revision& revision, const Card& card) {
  return sockets_behind(revision, card, [&](const Node& node) { return own_outputs(*revision.model, node, true); });
}

std::vector<Socket> inputs_behind(const Revision& revision, const Card& card) {
  return sockets_behind(revision, card, [&](const Node& node) {
    return in_first_copy(revision.graph(), node.address) == node.address ? own_inputs(node) : std::vector<Socket>{};
  });
}

std::string shape_label(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "×")); }

}  // namespace ganglion::editing
