// Moves blocks between a simulation of the whole batch and one of this rank's rows.
#pragma once

#include "engine/runtime/simulation.hpp"

namespace ganglion::runner {

class Shares {
 public:
  Shares(Ranks& ranks, Simulation& whole, Simulation& own) : ranks_(ranks), whole_(whole), own_(own) {}

  // What was loaded into the whole one. Each rank has its own copy of that.
  void take_own();

  // Into rank 0's whole simulation: all that a checkpoint holds, and the `printed` blocks. Every rank must call it.
  void gather(const std::vector<std::string>& printed);

  // Likewise for a trace of these blocks, which then holds the whole batch on rank 0.
  void gather(Trace& trace, const std::vector<std::string>& tracked);

 private:
  Array gathered(Array own, const Shape& whole_shape);

  Ranks& ranks_;
  Simulation& whole_;
  Simulation& own_;
};

}  // namespace ganglion::runner
