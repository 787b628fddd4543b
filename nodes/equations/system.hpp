// The equations of a node as terms, with the blocks of its inputs and weights.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "nodes/equations/description.hpp"
#include "nodes/equations/interpreter.hpp"

namespace ganglion::equations {

// An input or a weight.
struct Given {
  std::string name;
  Tensor variable;
  Flow blocks;
};

struct State {
  std::string name;
  Tensor start;
  Tensor stored;  // the variable of the block in which it lasts from step to step, if it does
  Tensor first;   // after a reset, if there is one
  Tensor value;   // as a time step gets it; with sequences it is a variable, and otherwise it is `first`
  Tensor next;
  std::function<std::shared_ptr<const Array>()> initial;
};

struct System {
  // Throws a LineError.
  System(NodeBuilder& builder, const Description& description);

  Terms terms;
  std::vector<Given> inputs;
  std::vector<Given> weights;
  std::vector<State> states;
  Tensor step;
  Tensor learning;
  std::map<std::string, Tensor> constants;
  std::set<std::string> used;

  std::map<std::string, Tensor> results;       // the states, the outputs, and what `code` assigns to
  std::map<std::string, Tensor> rule_results;  // what `rule` assigns to, weights too

  bool has_sequences() const { return terms.time_steps() > 0; }
};

}  // namespace ganglion::equations
