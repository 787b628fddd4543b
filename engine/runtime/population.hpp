// Simulations that take their steps together: the resident ones in one launch, and those on the CPU across its cores.
#pragma once

#include <exception>
#include <vector>

#include "engine/runtime/simulation.hpp"

namespace ganglion {

class Population {
 public:
  using Listener = std::function<void(std::size_t member, const Trace&)>;

  // The members must outlive it, and meanwhile run only through it.
  explicit Population(std::vector<Simulation*> members);

  // A member that halts is left out from then on, and the others go on.
  void run(std::int64_t steps, const Listener& listener = {});

  // Null while the member runs.
  const std::exception_ptr& halt_of(std::size_t member) const { return halts_[member]; }

 private:
  struct Band {
    std::vector<std::size_t> members;
    std::unique_ptr<Executor> executor;
  };

  void prepare(Band& band);
  void run(Band& band, std::int64_t steps, const Listener& listener);
  void attempt(std::size_t member, const std::function<void(Simulation&)>& action);

  std::vector<Simulation*> members_;
  std::vector<std::exception_ptr> halts_;
  std::vector<std::size_t> loners_;
  Band on_cpu_;
  Band resident_;
};

}  // namespace ganglion
