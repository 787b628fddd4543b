#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ganglion {

// The candidate that was probably meant. Null if none is near.
const std::string* nearest_name(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace ganglion
