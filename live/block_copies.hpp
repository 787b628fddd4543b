// A copy on the host of all that a simulation's next steps depend on, and of as much else as is cheap to look at.
#pragma once

#include <set>

#include "engine/runtime/simulation.hpp"

namespace ganglion::live {

class BlockCopies {
 public:
  // `written` is the simulation's model without the blocks that its plan adds. It only chooses the blocks.
  BlockCopies(Simulation& simulation, const Model& written, const Program& program,
              const std::set<std::string>& watched);

  void take(Simulation& simulation);

  std::size_t bytes() const { return bytes_; }
  bool has_finite_weights() const { return has_finite_weights_; }

  // Whether a simulation of this model has the same blocks.
  bool fits(const Model& written) const;

  // Returns the addresses of the blocks that it cannot put back, and that the next step computes anew.
  std::set<std::string> restore(Simulation& simulation) const;

 private:
  std::uint64_t layout_;
  std::map<BlockId, Array> values_;
  std::vector<BlockId> untouched_;  // that had no memory yet
  std::vector<BlockId> left_out_;
  std::size_t bytes_ = 0;
  bool has_finite_weights_ = true;
};

}  // namespace ganglion::live
