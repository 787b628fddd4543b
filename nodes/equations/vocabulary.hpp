// What an editor needs to know of the language: its words, and the place that an error names.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/model/node_type.hpp"

namespace ganglion::equations {

// The help of each shows a call, as in "roll(x, shift, axis)".
std::vector<Described> known_functions();

// Such as `pi` and `step`.
std::vector<std::string> predefined_names();

// The column that a problem's cause starts with, counted from 1, and the rest of the cause. It is 0 if there is none.
std::pair<int, std::string> split_column(const std::string& cause);

}  // namespace ganglion::equations
