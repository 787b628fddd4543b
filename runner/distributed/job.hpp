// This process as one of several that mpirun or srun has started.
#pragma once

#include <functional>
#include <stdexcept>

#include "engine/model/ranks.hpp"

namespace ganglion::runner {

constexpr int failure_while_running = 1;
constexpr int wrong_input = 2;

// Null for a process on its own. Only rank 0 tells anything from then on.
Ranks* join_job();

// Null unless it has joined.
Ranks* joined_job();

// Every rank must, unless one aborts.
void leave_job();

// Thrown on every rank at the same point, so that they can still save and leave in order.
class JobError : public std::runtime_error {
 public:
  enum class Kind : char { input, halt, divergence, other };

  JobError(Kind kind, const std::string& cause) : std::runtime_error(cause), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// Every rank runs `action`, which must not fail between two exchanges of its own. If any fails, all throw a JobError.
// Without ranks it only runs it.
void together(Ranks* ranks, const std::function<void()>& action);

// The same for steps. What is no Halt may have left the other ranks waiting, and is passed on as it is.
void step_together(Ranks& ranks, const std::function<void()>& action);

}  // namespace ganglion::runner
