// Turns terms into commands, one pass at a time: forward, backward and the rule.
//
// A time loop holds only the terms that lie on the way from a carried value to the next. Those that need no carried
// value are computed before the loop for all time steps at once, and those that lead to none after it. The loop saves
// the terms that something outside of it needs. The backward pass is the same with the deltas as its carried values.
//
// Where a state is a matrix for each row, storing arrays of its size for all time steps would cost more than any
// arithmetic. So the terms that make or use one stay in the loop, and the backward pass recomputes them from the state.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "tasks/equations/operations.hpp"

namespace ganglion::equations {

// A value that goes from each time step to the next.
struct Carry {
  Tensor value;  // a variable, for what a time step gets
  Tensor last;   // a variable, for what is left after the loop
  Tensor first;
  Tensor next;
};

struct Store {
  Tensor term;
  Located target;
};

struct Pass {
  std::vector<Carry> carries;
  std::vector<Store> additions;
  std::vector<Store> assignments;  // as if all at once, after the additions
  bool reverse = false;
};

struct PassSteps {
  int time_steps;
  bool reverse;
  Steps before;
  Steps loop;
  Steps carrying;  // at the end of each turn
  Steps after;
  Steps assignments;

  // All but the assignments.
  void compute(Commands& commands) const;
  void assign(Commands& commands) const;
};

class Lowering {
 public:
  Lowering(const Terms& terms, Storage& storage) : terms_(terms), storage_(storage) {}

  void bind(Tensor variable, const Located& place) { places_.emplace(variable.id, place); }

  // If the term is computed, it goes straight into this block.
  void prefer(Tensor term, const Located& place) { preferred_.emplace(term.id, place); }

  // The forward pass goes first. The others may read its terms, but not each other's, and may add to its steps.
  std::shared_ptr<const PassSteps> lower(const Pass& pass);

 private:
  enum class Section { unneeded, before, loop, after };

  // Of a term in a time loop.
  struct InLoop {
    PassSteps* pass;
    std::optional<Located> place;
  };

  std::vector<bool> find_work_on_matrices(const Pass& pass) const;
  void forget_matrices(const Pass& pass);
  std::vector<Section> find_sections(const Pass& pass) const;
  void compute(TermId id, Section section, PassSteps& pass);
  Located add_place(TermId id);
  Located inside(TermId id, PassSteps& pass);
  Located outside(TermId id, Steps& steps);
  Located view_of(const Term& term, const Located& input, Steps& steps);
  void add_to(const Store& store, Steps& steps);
  void assign_at_once(std::vector<std::pair<Located, Located>> moves, Steps& steps);

  const Terms& terms_;
  Storage& storage_;
  std::shared_ptr<PassSteps> forward_;
  std::map<TermId, Located> places_;  // outside the loops
  std::map<TermId, Located> preferred_;
  std::map<TermId, InLoop> looped_;
};

}  // namespace ganglion::equations
