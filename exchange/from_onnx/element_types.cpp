#include "exchange/from_onnx/element_types.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace ganglion::exchange {
namespace {

double rounded(double value, int fraction_bits, int largest_exponent) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int last_place = std::max(std::ilogb(value), 1 - largest_exponent) - fraction_bits;
  const double nearest = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::abs(nearest) < std::ldexp(2, largest_exponent) ? nearest : std::copysign(HUGE_VAL, value);
}

double wrapped(double value, const IntegerRange& range) {
  if (!std::isfinite(value)) refuse("its result, {}, is no whole number", value);
  const double whole = std::trunc(value) + 0.0;  // which is never -0
  // The largest int64 has become 2^63 on its way here.
  if (whole >= range.lowest && whole <= range.end() - 1) return whole;
  require_exact(whole);
  return whole - range.span * std::floor((whole - range.lowest) / range.span);
}

}  // namespace

void require_exact(double integer) {
  if (std::abs(integer) >= exact_integers) refuse("Ganglion cannot compute exactly with the whole number {}", integer);
}

IntegerRange::IntegerRange(ElementType type)
    : span(std::ldexp(1, 8 * static_cast<int>(element_size(type)))), lowest(type >= ElementType::i8 ? -span / 2 : 0) {}

double stored_as(ElementType type, double value) {
  switch (type) {
    case ElementType::f64: return value;
    case ElementType::f32: return static_cast<float>(value);
    case ElementType::f16: return rounded(value, 10, 15);
    case ElementType::bf16: return rounded(value, 7, 127);
    default: return wrapped(value, IntegerRange(type));
  }
}

// Veltkamp's splitting. The product is exact, so a fused multiply-add changes nothing.
std::string without_last_bits(int bits) {
  return fmt::format("({{0}} * {0} + {{0}}) - ({{0}} * {0} + {{0}} - {{0}})", std::ldexp(1, bits));
}

}  // namespace ganglion::exchange
