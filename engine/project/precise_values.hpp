#pragma once

#include <string>

#include "engine/project/property.hpp"

namespace ganglion {

// A property of the type `values` as doubles, for numbers such as Unix times that floats would round.
const Array& precise_values(const Properties& properties, const std::string& name);

// Empty unless such a property is written as a map from names to columns.
const std::vector<std::string>& column_names(const Properties& properties, const std::string& name);

}  // namespace ganglion
