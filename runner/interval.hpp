#pragma once

#include <cstdint>
#include <string>

namespace ganglion::runner {

// One of the two is above 0.
struct Interval {
  std::int64_t steps = 0;
  double seconds = 0;
};

// A number of steps, or a time such as 30s. Throws an InputError that names the option.
Interval parse_interval(const std::string& option, const std::string& text);

}  // namespace ganglion::runner
