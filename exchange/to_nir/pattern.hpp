// Constant arrays in double precision. One that is the same along its first axes is kept once, and repeats.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "formats/arrays/array.hpp"

namespace ganglion::exchange::to_nir {

struct Pattern {
  Pattern(double value = 0) : values{value} {}  // NOLINT(google-explicit-constructor)
  explicit Pattern(std::vector<double> values) : values(std::move(values)) {}
  explicit Pattern(const Array& floats) : values(floats.values<float>().begin(), floats.values<float>().end()) {}

  double operator[](std::size_t index) const { return values[index % values.size()]; }
  std::size_t size() const { return values.size(); }

  template <class Test>
  bool all(Test test) const {
    return std::ranges::all_of(values, test);
  }
  bool is(double value) const { return std::ranges::count(values, value) == std::ssize(values); }

  std::vector<double> values;
};

template <class Function, class... Patterns>
Pattern combined(Function function, const Patterns&... patterns) {
  std::size_t size = 1;
  ((size = std::lcm(size, patterns.size())), ...);
  std::vector<double> values(size);
  for (std::size_t index = 0; index < size; ++index) values[index] = function(patterns[index]...);
  return Pattern(std::move(values));
}

// What cancels but for the rounding of doubles is 0. The simulation's floats could not tell it from that.
inline Pattern operator+(const Pattern& a, const Pattern& b) {
  return combined([](double x, double y) { return std::abs(x + y) < 1e-12 * std::abs(x) ? 0 : x + y; }, a, b);
}
inline Pattern operator*(const Pattern& a, const Pattern& b) {
  return combined([](double x, double y) { return x * y; }, a, b);
}
inline Pattern operator-(const Pattern& a, const Pattern& b) { return a + -1 * b; }

// Nothing divided by nothing is nothing.
inline Pattern operator/(const Pattern& a, const Pattern& b) {
  return combined([](double x, double y) { return x == 0 ? 0 : x / y; }, a, b);
}

}  // namespace ganglion::exchange::to_nir
