#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

enum class ActivationKind {
  identity,
  sigmoid,
  tanh,
  relu,
  leaky_relu,
  elu,
  gelu,
  silu,
  softplus,
  gaussian,
  lecun_tanh,
  rational_sigmoid,
  count
};

constexpr float lecun_height = 1.7159F;
constexpr float lecun_steepness = 2.0F / 3;

// Every activation is straight long before this, and neither a square nor a product with 0 goes wrong within it.
constexpr float far_out = 1e9F;

GANGLION_INLINE float within_reach(float x) { return at_most(at_least(x, -far_out), far_out); }

GANGLION_INLINE float rational_sigmoid(float x) { return x / (1 + sqrtf(1 + x * x)); }

GANGLION_INLINE float normal_cdf(float x) { return 0.5F * (1 + erff(x * 0.70710678F)); }

GANGLION_INLINE float activation_value(ActivationKind kind, float slope, float x) {
  switch (kind) {
    case ActivationKind::sigmoid: return sigmoid(x);
    case ActivationKind::tanh: return hyperbolic_tangent(x);
    case ActivationKind::relu: return at_least(x, 0);
    case ActivationKind::leaky_relu: return x > 0 || slope == 0 ? at_least(x, 0) : slope * x;
    case ActivationKind::elu: return at_least(x, 0) + expm1f(at_most(x, 0));
    case ActivationKind::gelu: return at_least(x, -far_out) * normal_cdf(x);
    case ActivationKind::silu: return at_least(x, -far_out) * sigmoid(x);
    case ActivationKind::softplus: return softplus(x);
    case ActivationKind::gaussian: return expf(-x * x);
    case ActivationKind::lecun_tanh: return lecun_height * hyperbolic_tangent(lecun_steepness * x);
    case ActivationKind::rational_sigmoid: return rational_sigmoid(within_reach(x));
    default: return x;
  }
}

struct Activate {
  In<> input;
  Out<> output;
  ActivationKind kind;
  float slope;

  GANGLION_INLINE bool rectifies() const { return kind == ActivationKind::relu; }

  GANGLION_INLINE void operator()(int row, int column) const {
    output(row, column) = activation_value(kind, slope, input(row, column));
  }
};
GANGLION_KERNEL(Activate, SwitchesOn<&Activate::kind>,
                ClampsAtZero<&Activate::input, &Activate::output, &Activate::rectifies>, AllowsBf16)

// The other curves take their derivative from the output, so their input need not be kept.
GANGLION_INLINE bool derivative_needs_input(ActivationKind kind) {
  return kind == ActivationKind::gelu || kind == ActivationKind::silu || kind == ActivationKind::softplus ||
         kind == ActivationKind::gaussian;
}

GANGLION_INLINE float activation_derivative(ActivationKind kind, float slope, float v) {
  switch (kind) {
    case ActivationKind::sigmoid: return v * (1 - v);
    case ActivationKind::tanh: return 1 - v * v;
    case ActivationKind::relu: return v > 0 ? 1.0F : 0.0F;
    case ActivationKind::leaky_relu: return v > 0 ? 1 : slope;
    case ActivationKind::elu: return at_most(v, 0) + 1;
    case ActivationKind::gelu: return normal_cdf(v) + within_reach(v) * 0.39894228F * expf(-0.5F * v * v);
    case ActivationKind::silu: return sigmoid(v) * (1 + within_reach(v) * (1 - sigmoid(v)));
    case ActivationKind::softplus: return sigmoid(v);
    case ActivationKind::gaussian: return -2 * within_reach(v) * expf(-v * v);
    case ActivationKind::lecun_tanh: return lecun_steepness * (lecun_height - v * v / lecun_height);
    case ActivationKind::rational_sigmoid: return (1 - v * v) * (1 - v * v) / (2 * (1 + v * v));
    default: return 1;
  }
}

struct ActivateBackward {
  In<> point;  // the input or the output: see derivative_needs_input
  In<> output_delta;
  Sum<> input_delta;
  ActivationKind kind;
  float slope;

  GANGLION_INLINE void operator()(int row, int column) const {
    input_delta.add(row, column, output_delta(row, column) * activation_derivative(kind, slope, point(row, column)));
  }
};
GANGLION_KERNEL(ActivateBackward, SwitchesOn<&ActivateBackward::kind>, AllowsBf16)

}  // namespace ganglion::kernels
