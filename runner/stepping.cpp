#include "runner/stepping.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "runner/interrupt.hpp"
#include "runner/output/messages.hpp"
#include "runner/output/table.hpp"

namespace ganglion::runner {

Clock::duration time_of(const std::function<void()>& action) {
  const Clock::time_point start = Clock::now();
  action();
  return Clock::now() - start;
}

double tell_speed(std::int64_t steps, Clock::duration spent) {
  if (steps == 0) return 0;
  const double microseconds = std::chrono::duration<double, std::micro>(spent).count();
  const double each = microseconds / static_cast<double>(steps);
  tell("{} {} in {}, {:.{}f} µs a step\n", is_interrupted() ? "Stopped after" : "Ran", counted(steps, "step"),
       duration_text(microseconds / 1e6), each, each < 10 ? 2 : 1);
  return each;
}

}  // namespace ganglion::runner
