#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace ganglion::cpu {

// An optimiser's averages decay into denormal numbers, on which a CPU is a hundred times slower.
class FlushDenormals {
 public:
#ifdef __x86_64__
  FlushDenormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | flush_results | flush_operands); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_operands = 0x0040;
  unsigned saved_;
#endif
};

}  // namespace ganglion::cpu
