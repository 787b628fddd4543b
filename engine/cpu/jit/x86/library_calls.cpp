#include "engine/cpu/jit/x86/library_calls.hpp"

#include <cmath>
#include <stdexcept>

namespace ganglion::cpu::x86 {

#ifdef GANGLION_VECTOR_MATH
using Vector [[gnu::vector_size(4 * lanes), gnu::may_alias]] = float;

// glibc's forms for AVX2.
Vector vector_logf(Vector) __asm__("_ZGVdN8v_logf");
Vector vector_log1pf(Vector) __asm__("_ZGVdN8v_log1pf");
Vector vector_sinf(Vector) __asm__("_ZGVdN8v_sinf");
Vector vector_cosf(Vector) __asm__("_ZGVdN8v_cosf");
Vector vector_erff(Vector) __asm__("_ZGVdN8v_erff");
Vector vector_powf(Vector, Vector) __asm__("_ZGVdN8vv_powf");
Vector vector_atan2f(Vector, Vector) __asm__("_ZGVdN8vv_atan2f");
#endif

namespace {

template <float (*Function)(float, float)>
void call_for_each_pair(float* values, int used_lanes) {
  for (int lane = 0; lane < used_lanes; ++lane) values[lane] = Function(values[lane], values[lanes + lane]);
}

// The library's fmodf takes a turn for each bit of the quotient. A double holds a quotient that is a whole float, and
// the remainder, exactly.
float quick_fmodf(float a, float b) {
  const double quotient = static_cast<double>(a) / b;
  if (!(std::fabs(quotient) < 0x1p24) || std::isinf(b)) return std::fmod(a, b);
  return static_cast<float>(a - static_cast<int>(quotient) * static_cast<double>(b));
}

#ifdef GANGLION_VECTOR_MATH

template <Vector (*Function)(Vector)>
[[gnu::target("avx2,fma")]] void call_unary(float* values, int /*used_lanes*/) {
  auto* vectors = reinterpret_cast<Vector*>(values);
  vectors[0] = Function(vectors[0]);
}

template <Vector (*Function)(Vector, Vector)>
[[gnu::target("avx2,fma")]] void call_binary(float* values, int /*used_lanes*/) {
  auto* vectors = reinterpret_cast<Vector*>(values);
  vectors[0] = Function(vectors[0], vectors[1]);
}

#define GANGLION_UNARY(name) (&call_unary<vector_##name>)
#define GANGLION_BINARY(name) (&call_binary<vector_##name>)

#else

template <float (*Function)(float)>
void call_for_each(float* values, int used_lanes) {
  for (int lane = 0; lane < used_lanes; ++lane) values[lane] = Function(values[lane]);
}

#define GANGLION_UNARY(name) (&call_for_each<name>)
#define GANGLION_BINARY(name) (&call_for_each_pair<name>)

#endif

}  // namespace

LibraryCall library_call_of(tracing::Opcode opcode) {
  using tracing::Opcode;
  switch (opcode) {
    case Opcode::log: return GANGLION_UNARY(logf);
    case Opcode::log1p: return GANGLION_UNARY(log1pf);
    case Opcode::sin: return GANGLION_UNARY(sinf);
    case Opcode::cos: return GANGLION_UNARY(cosf);
    case Opcode::erf: return GANGLION_UNARY(erff);
    case Opcode::pow: return GANGLION_BINARY(powf);
    case Opcode::atan2: return GANGLION_BINARY(atan2f);
    case Opcode::fmod: return &call_for_each_pair<quick_fmodf>;
    default: throw std::logic_error("an instruction that calls nothing is taken for a call");
  }
}

#undef GANGLION_UNARY
#undef GANGLION_BINARY

}  // namespace ganglion::cpu::x86
