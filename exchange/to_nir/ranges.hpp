// Bounds that the terms of equations keep at every time step. They prove that a part can never act, such as the
// counter of a refractory period of 0, or a current whose port has no wire.
#pragma once

#include "exchange/to_nir/pattern.hpp"
#include "nodes/equations/system.hpp"

namespace ganglion::exchange::to_nir {

struct Range {
  double low = -INFINITY;
  double high = INFINITY;
  bool is_whole = false;

  bool is_flag() const { return is_whole && low >= 0 && high <= 1; }
  bool operator==(const Range&) const = default;
};

// The variables that never change, such as weights.
using Constants = std::map<equations::TermId, Pattern>;

// By the term's id.
std::vector<Range> ranges_of(const equations::System& system, const Constants& constants);

// The variable from which a time step reads the state.
inline equations::TermId variable_of(const equations::System& system, const equations::State& state) {
  return system.has_sequences() ? state.value.id : state.stored.id;
}

}  // namespace ganglion::exchange::to_nir
