// What one simulation leaves to the next after an edit.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "editing/moves.hpp"
#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

// The addresses of what an edit could not keep.
struct Losses {
  std::vector<std::string> fresh_weights;
  std::vector<std::string> fresh_state;
  std::vector<std::string> spared_weights;  // that their nodes no longer have
};

class Inheritance {
 public:
  void take_from(Simulation& simulation);
  void follow(const editing::Moves& moves);

  // A weight is given if its shape fits, and so is a state of equations. Other state is given if all of its node fits.
  Losses give_to(Simulation& simulation);

  // Of the run that it holds, if it holds one.
  std::int64_t steps() const { return steps_.value_or(0); }

 private:
  struct Held {
    std::string address;
    Role role;
    Array values;  // only its type and shape, if the values do not matter
    bool is_worth_sparing;
    int generation;  // counts the simulations, so that a weight gets the very moments that it had
  };

  static bool fits(const Held& held, const Block& block);
  std::set<std::string> changed_parts(const Model& model) const;
  const Held* heritage_of(const Model& model, const Block& block, const std::set<std::string>& changed,
                          const std::map<std::string, const Held*>& given) const;
  void set_aside(const std::map<std::string, const Held*>& given);

  std::optional<std::int64_t> steps_;
  int generation_ = 0;
  std::map<std::string, Held> held_;
  std::map<std::string, std::string> definitions_;  // of the nodes whose blocks are held
  std::deque<Held> spares_;                         // that did not fit, so that undoing the edit brings them back
};

}  // namespace ganglion::live
