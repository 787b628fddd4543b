// One group of a project as cards and the links between them. Wires that cross a border end at sockets made for them.
#pragma once

#include <string>
#include <vector>

#include "editing/revision.hpp"
#include "editing/wiring.hpp"

namespace ganglion::editing {

// One that has neither a block nor inlets stands for a choice among everything behind its card.
struct Socket {
  std::string label;
  std::string help;
  std::string block;          // of an output
  std::vector<Inlet> inlets;  // of an input
  bool is_optional = false;
  std::string problem;

  bool is_choice() const { return block.empty() && inlets.empty(); }
  bool operator==(const Socket&) const = default;
};

struct Card {
  enum class Kind { node, group, inputs, outputs };

  Kind kind;
  std::string address;  // for the last two, that of the group on show
  std::string title;
  const NodeType* type = nullptr;
  std::string summary;
  std::vector<Socket> inputs;
  std::vector<Socket> outputs;
  std::vector<Diagnostic> problems;  // its own, and those inside it

  bool is_border() const { return kind == Kind::inputs || kind == Kind::outputs; }
};

struct Link {
  struct End {
    int card;
    int socket;
  };

  End from;
  End to;
  Shape shape;  // empty if it is not known
};

struct Diagram {
  std::vector<Card> cards;
  std::vector<Link> links;
};

Diagram diagram_of(const Revision& revision, const std::string& group);

// The short properties that a node sets, as its card shows them.
std::string summary_of(const Revision& revision, const Node& node);

// What can be wired behind a card: a node's own, all within a group, or for a border all outside.
std::vector<Socket> outputs_behind(const Revision& revision, const Card& card);
std::vector<Socket> inputs_behind(const Revision& revision, const Card& card);

// "64×1×28×28"
std::string shape_label(const Shape& shape);

}  // namespace ganglion::editing
