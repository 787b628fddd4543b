// Follows values back through the nodes of a blueprint that only move them.
#pragma once

#include <optional>

#include "exchange/blueprint.hpp"
#include "formats/formula.hpp"

namespace ganglion::exchange {

// Replaces places in a sample of the node's output by those in its input that they come from. It returns false, and
// changes nothing, unless the node is a Reshape, a Transpose, a Slice or a LastStep whose input's shape is known.
bool follow_move(const Blueprint::Part& part, std::vector<std::int64_t>& places);

std::vector<std::int64_t> all_places(std::int64_t count);

// The first node before any Reshapes.
std::string before_reshapes(const Blueprint& blueprint, std::string wire);

// Empty unless the node is an Expression.
std::optional<Formula> formula_of(const Blueprint::Part& part);

// Of the input that this term of an Expression names, if it is such a name.
std::optional<std::size_t> port_of(const Formula& term);

// If the formula is its only input times a number, or divided by one.
std::optional<double> factor_of(const Formula& formula);

}  // namespace ganglion::exchange
