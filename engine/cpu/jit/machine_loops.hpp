// Machine code for a loop nest. Every size and stride is a constant in it, and only the addresses are arguments, so the
// pieces of a job and the members of a population share it.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "engine/ir/trace.hpp"

namespace ganglion::cpu {

struct Loops {
  struct Pointer {
    std::vector<std::int64_t> strides;  // in values, for each loop
    std::int64_t shift;                 // in values, for each turn of a time loop
    bool is_temporary;                  // its address is a distance from the thread's room for temporaries

    bool operator==(const Pointer&) const = default;
    std::strong_ordering operator<=>(const Pointer&) const = default;
  };

  std::vector<std::int64_t> lengths;  // outermost first; the last loop runs in vectors
  std::vector<Pointer> pointers;      // for each stream
  std::vector<tracing::Instruction> body;

  bool operator==(const Loops&) const = default;
  std::strong_ordering operator<=>(const Loops&) const = default;
};

using MachineLoops = void (*)(const std::intptr_t* addresses, std::byte* temporaries, std::int64_t turn);

// It needs a build with Xbyak, a processor with AVX2, and a system that lets a program make memory executable.
bool can_generate_loops();

struct MachineCode {
  MachineLoops run;
  std::shared_ptr<const void> owner;
};

MachineCode generate(const Loops& loops);

class LoopCache {
 public:
  MachineLoops get(const Loops& loops) {
    auto found = known_.find(loops);
    if (found == known_.end()) found = known_.emplace(loops, generate(loops)).first;
    return found->second.run;
  }

 private:
  std::map<Loops, MachineCode> known_;
};

}  // namespace ganglion::cpu
