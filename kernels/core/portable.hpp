// What lets one kernel body compile for the host, under nvcc and under NVRTC, which has no standard library.
#pragma once

#ifdef __CUDACC__
#define GANGLION_INLINE __device__ __forceinline__
#define GANGLION_SELDOM inline __device__ __noinline__  // long, and would push a loop out of the instruction cache
#define GANGLION_LANES
#else
#include <bit>
#include <cmath>
#define GANGLION_INLINE inline __attribute__((always_inline))
#define GANGLION_SELDOM inline
#define GANGLION_LANES _Pragma("omp simd")  // before a loop over the lanes of a vector
#endif

#if defined(GANGLION_VECTOR_MATH) && !defined(__CUDACC__) && !defined(__clang__)
// glibc announces its vector functions only under -ffast-math, which would break the handling of NaN.
// NOLINTBEGIN(readability-redundant-declaration)
extern "C" {
__attribute__((simd("notinbranch"))) float expf(float) noexcept;
__attribute__((simd("notinbranch"))) float expm1f(float) noexcept;
__attribute__((simd("notinbranch"))) float logf(float) noexcept;
__attribute__((simd("notinbranch"))) float tanhf(float) noexcept;
__attribute__((simd("notinbranch"))) float erff(float) noexcept;
__attribute__((simd("notinbranch"))) float cosf(float) noexcept;
}
// NOLINTEND(readability-redundant-declaration)
#endif

namespace ganglion::kernels {

using Byte = unsigned char;
using Word = unsigned int;
using Long = long long;

constexpr float pi = 3.14159265358979323846F;
constexpr float lowest_float = -3.402823466e38F;

GANGLION_INLINE float not_a_number() {
#ifdef __CUDACC__
  return __int_as_float(0x7fc00000);
#else
  return NAN;
#endif
}

#ifdef __CUDACC__
GANGLION_INLINE Word bits_of(float x) { return __float_as_uint(x); }
GANGLION_INLINE float float_of(Word bits) { return __uint_as_float(bits); }
#else
GANGLION_INLINE Word bits_of(float x) { return std::bit_cast<Word>(x); }
GANGLION_INLINE float float_of(Word bits) { return std::bit_cast<float>(bits); }
#endif

GANGLION_INLINE bool is_nan(float x) { return x != x; }  // NOLINT(misc-redundant-expression)

// Unlike fmaxf and fminf these vectorise, and they pass on a NaN in `x`.
GANGLION_INLINE float at_least(float x, float floor) { return x < floor ? floor : x; }
GANGLION_INLINE float at_most(float x, float ceiling) { return x > ceiling ? ceiling : x; }

GANGLION_INLINE bool is_index(float x, int count) { return x >= 0 && x < static_cast<float>(count) && floorf(x) == x; }

GANGLION_INLINE float sign(float x) { return (x > 0 ? 1.0F : 0.0F) - (x < 0 ? 1.0F : 0.0F); }

#ifdef __CUDACC__

// CUDA's own division branches to a slow path, so the compiler cannot overlap it with anything. This one corrects an
// approximate quotient by its remainder, and is exact wherever the true quotient is a float.
GANGLION_INLINE float quotient(float a, float b) {
  float rough;
  asm("div.full.f32 %0, %1, %2;" : "=f"(rough) : "f"(a), "f"(b));
  const float correction = __fdividef(fmaf(-rough, b, a), b);
  return fabsf(correction) > 0 && fabsf(correction) < fabsf(rough) ? rough + correction : rough;
}

// Without a branch too, and within one unit of the last place.
GANGLION_INLINE float quick_sqrt(float x) {
  float root;
  asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(x));
  return root;
}

GANGLION_INLINE float sigmoid(float x) { return quotient(1, 1 + expf(-x)); }
GANGLION_INLINE float hyperbolic_tangent(float x) { return tanhf(x); }

#else

template <class Real>
GANGLION_INLINE Real quotient(Real a, Real b) {
  return a / b;
}

GANGLION_INLINE float quick_sqrt(float x) { return sqrtf(x); }

// The float whose exponent is the low bits of this one.
GANGLION_INLINE float as_exponent(float x) { return std::bit_cast<float>(std::bit_cast<Word>(x) << 23U); }

// e^x = power × (1 + rest) / 2^scale, for x from -87.5 to 89. Inline, since a call of the library's vector functions
// spills every register, and its tanh looks up tables. `Real` is float, or a traced value (engine/ir/tracer.hpp).
template <class Real>
struct Exponential {
  Real power;
  Real rest;

  GANGLION_INLINE explicit Exponential(Real x, float scale = 0) {
    const float rounder = 0x1.8p23F + 127 + scale;  // leaves a float's exponent in the sum's low bits
    const Real sum = x * 1.44269504F + rounder;
    const Real twos = sum - rounder;
    const Real r = (x + twos * -0.693359375F) + twos * 2.12194440e-4F;  // ln 2 in an exact part and the remainder
    const Real square = r * r;
    power = as_exponent(sum);
    rest = r + square * ((1.0F / 2 + r * (1.0F / 6)) +
                         square * ((1.0F / 24 + r * (1.0F / 120)) + square * (1.0F / 720 + r * (1.0F / 5040))));
  }
};

template <class Real>
GANGLION_INLINE Real inline_sigmoid(Real x) {
  const Exponential<Real> e(at_most(at_least(-x, -87), 89));
  return 1 / (1 + e.power * (1 + e.rest));
}

template <class Real>
GANGLION_INLINE Real inline_tanh(Real x) {
  const Exponential<Real> e(2 * at_most(fabsf(x), 10));
  const Real less_one = e.power * e.rest + (e.power - 1);
  return copysignf(less_one / (less_one + 2), x);
}

GANGLION_INLINE float sigmoid(float x) { return inline_sigmoid(x); }
GANGLION_INLINE float hyperbolic_tangent(float x) { return inline_tanh(x); }

#endif

GANGLION_INLINE float softplus(float x) {
  const float small = expf(-fabsf(x));
#ifdef __CUDACC__
  return at_least(x, 0) + log1pf(small);
#else
  // The vector log1pf is several times slower than logf. The last term gives back what adding 1 rounds off.
  return at_least(x, 0) + (logf(1 + small) + (small - ((1 + small) - 1)));
#endif
}

}  // namespace ganglion::kernels
