// Edits of wires. A name means different nodes in different groups, so every source is spelled for its consumer.
#pragma once

#include <string>
#include <vector>

#include "editing/draft.hpp"

namespace ganglion::editing {

struct Inlet {
  std::string node;
  int port;  // one past the last adds an input, where the type takes more

  bool operator==(const Inlet&) const = default;
};

// `source` is a block's address. A wire that closes a cycle gets a Delay.
void connect(Draft& draft, const std::string& source, const Inlet& inlet);
void disconnect(Draft& draft, const std::vector<Inlet>& inlets);

// What every wire, and every property that names a node, meant before nodes were moved, added or removed.
class Meanings {
 public:
  explicit Meanings(Draft& draft);

  const Graph& graph() const { return graph_; }  // as it was

  // Spells anew those that would now mean something else, and removes those that named a removed node.
  void restore(Draft& draft, const Moves& moves, const std::vector<std::string>& removed = {}) const;

 private:
  struct Source {
    int port;
    std::string node;
    std::string block;
    std::string through;
  };

  struct Consumer {
    std::string node;
    std::vector<Source> sources;
    std::map<std::string, std::string> references;
  };

  Graph graph_;
  std::vector<Consumer> consumers_;
};

}  // namespace ganglion::editing
