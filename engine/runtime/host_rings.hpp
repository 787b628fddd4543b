#pragma once

#include <vector>

#include "engine/model/model.hpp"
#include "engine/runtime/devices/memory.hpp"

namespace ganglion {

// The open sources and sinks of a simulation.
class HostRings {
 public:
  HostRings(const Model& model, Memory& memory, const Printer& print);

  // Fills the sources, and returns how many of the steps the rings allow. Throws a Halt if that is none.
  std::int64_t prepare(std::int64_t steps);

  void drain();

 private:
  struct Open {
    std::string node;
    const HostRing* ring;
    HostStream stream;
    std::int64_t rows;  // that the host has dealt with

    std::string end_message() const;
  };

  std::int64_t count_of(const HostRing& ring);
  std::int64_t fill(Open& source, std::int64_t steps);

  Memory& memory_;
  std::vector<Open> open_;
};

}  // namespace ganglion
