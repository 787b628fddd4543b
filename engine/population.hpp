// Simulations that take their steps together. The resident ones run in one launch, a thread block or cluster each.
#pragma once

#include <exception>
#include <vector>

#include "engine/simulation.hpp"

namespace ganglion {

class Population {
 public:
  // The members must outlive it, and meanwhile run only through it.
  explicit Population(std::vector<Simulation*> members);

  // A member that halts is left out from then on, and the others go on.
  void run(std::int64_t steps, const std::function<void(std::size_t member, const Trace&)>& on_trace = {});

  // Null while the member runs.
  const std::exception_ptr& halt_of(std::size_t member) const { return halts_[member]; }

 private:
  void gather_residents();
  void attempt(std::size_t member, const std::function<void(Simulation&)>& action);

  std::vector<Simulation*> members_;
  std::vector<std::exception_ptr> halts_;
  std::vector<std::size_t> residents_;  // of the executor
  std::unique_ptr<Executor> executor_;
};

}  // namespace ganglion
