#include "runner/interval.hpp"

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion::runner {

Interval parse_interval(const std::string& option, const std::string& text) {
  const std::map<std::string, double> units{{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  const std::size_t end = text.find_last_of("0123456789") + 1;
  Interval interval;
  if (const auto unit = units.find(std::string(trimmed(text.substr(end)))); unit != units.end()) {
    interval.seconds = parse_number(text.substr(0, end)).value_or(0) * unit->second;
  } else {
    interval.steps = parse_integer(text).value_or(0);
  }
  if (interval.steps <= 0 && interval.seconds <= 0)
    refuse("{} needs a number of steps, or a time such as 30s, 10m or 1h, not '{}'", option, text);
  return interval;
}

}  // namespace ganglion::runner
