// A user's formulas on single values, as a list of instructions among a kernel's arguments. Precompiled kernels
// interpret it. In generated CUDA it is a constant, so the compiler turns it into plain code.
#pragma once

#include "kernels/math/elementwise.hpp"

namespace ganglion::kernels {

struct ScalarInstruction {
  // After those of Function. Their operand is `index`.
  enum Code { number = static_cast<int>(Function::count), load, store, uniform, normal };

  static constexpr int registers = 32;

  Word word;

  // `target` is the register that a store reads.
  GANGLION_INLINE static ScalarInstruction of(int code, int target, int index) {
    return {Word(code) | Word(target) << 8U | Word(index) << 14U};
  }
  GANGLION_INLINE static ScalarInstruction of(Function function, int target, int a, int b, int c) {
    return of(static_cast<int>(function), target, a | b << 6U | c << 12U);
  }

  GANGLION_INLINE int code() const { return static_cast<int>(word % 256); }
  GANGLION_INLINE int target() const { return static_cast<int>((word >> 8U) % 64); }
  GANGLION_INLINE int index() const { return static_cast<int>(word >> 14U); }
  GANGLION_INLINE int argument(int which) const { return (index() >> 6 * which) % 64; }
};

struct ScalarProgram {
  static constexpr int longest = 200;

  int length;
  Word words[longest];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array

  // The machine has the registers, and knows what its numbers and variables are.
  template <class Machine>
  GANGLION_INLINE void run(Machine& machine) const {
#ifdef __CUDACC_RTC__
#pragma unroll
#endif
    for (int i = 0; i < length; ++i) {
      const ScalarInstruction each{words[i]};
      switch (each.code()) {
        case ScalarInstruction::number: machine.number(each.target(), each.index()); break;
        case ScalarInstruction::load: machine.load(each.target(), each.index()); break;
        case ScalarInstruction::store: machine.store(each.target(), each.index()); break;
        case ScalarInstruction::uniform:
        case ScalarInstruction::normal:
          machine.draw(each.target(), each.index(), each.code() == ScalarInstruction::normal);
          break;
        default:
          machine.apply(static_cast<Function>(each.code()), each.target(), each.argument(0), each.argument(1),
                        each.argument(2));
      }
    }
  }
};

}  // namespace ganglion::kernels
