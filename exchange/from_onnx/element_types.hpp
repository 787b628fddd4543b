// Constants are doubles here, and wires are floats. These give them the rounding and the range of their own types.
#pragma once

#include <string>

#include "formats/arrays/array.hpp"

namespace ganglion::exchange {

// A double holds every whole number below this.
constexpr double exact_integers = 0x1p53;

// Throws an InputError if a whole number may have lost digits.
void require_exact(double integer);

struct IntegerRange {
  explicit IntegerRange(ElementType type);

  double end() const { return lowest + span; }

  double span;
  double lowest;
};

// Rounded to the nearest, or for a type of whole numbers towards zero and wrapped around. Throws an InputError.
double stored_as(ElementType type, double value);

// A formula that rounds the float {0} to the nearest with so many bits fewer. Unlike round(), it lets gradients pass.
std::string without_last_bits(int bits);

}  // namespace ganglion::exchange
