// A loop nest with real addresses, and machine code for each region of its job.
#pragma once

#include "engine/cpu/jit/machine_loops.hpp"
#include "engine/cpu/operand_places.hpp"

namespace ganglion::cpu {

class BoundNest {
 public:
  BoundNest(const tracing::Trace& nest, const Partition& partition, OperandPlaces& places, LoopCache& cache);

  void run(std::size_t region, int turn) const {
    std::byte* temporaries = has_temporaries_ ? room_for_temporaries() : nullptr;
    for (std::size_t call = first_calls_[region]; call < first_calls_[region + 1]; ++call)
      calls_[call](&addresses_[call * streams_], temporaries, turn);
  }

 private:
  std::size_t streams_;
  bool has_temporaries_ = false;
  std::vector<std::size_t> first_calls_{0};  // of each region, and then the end
  std::vector<MachineLoops> calls_;
  std::vector<std::intptr_t> addresses_;  // of each call and stream
};

}  // namespace ganglion::cpu
