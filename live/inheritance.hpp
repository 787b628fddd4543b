// What one simulation leaves to the next after an edit.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "editing/moves.hpp"
#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

class Inheritance {
 public:
  void take_from(Simulation& simulation);
  void follow(const editing::Moves& moves);

  // A weight is given if its shape fits, and a node's state if all of the node does. Returns the weights that start
  // anew.
  std::vector<std::string> give_to(Simulation& simulation);

 private:
  struct Held {
    std::string address;
    Role role;
    Array values;  // only its type and shape, if the values do not matter
    bool is_worth_sparing;
  };

  static bool fits(const Held& held, const Block& block);
  std::set<std::string> changed_nodes(const Model& model) const;
  void set_aside(Held held);

  std::optional<std::int64_t> steps_;
  std::map<std::string, Held> held_;
  std::deque<Held> spares_;  // that did not fit, so that undoing the edit brings them back
};

}  // namespace ganglion::live
