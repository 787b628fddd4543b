#include "runner/stepping.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text.hpp"
#include "runner/interrupt.hpp"
#include "runner/messages.hpp"
#include "runner/table.hpp"

namespace ganglion::runner {

Clock::duration time_of(const std::function<void()>& action) {
  const Clock::time_point start = Clock::now();
  action();
  return Clock::now() - start;
}

double advance(std::int64_t steps, std::chrono::milliseconds long_enough,
               const std::function<Clock::duration(std::int64_t count)>& launch) {
  Clock::duration total{};
  for (std::int64_t length = 1; steps > 0 && !is_interrupted();) {
    const std::int64_t count = std::min(length, steps);
    const Clock::duration spent = time_of([&] { total -= launch(count); });
    total += spent;
    steps -= count;
    if (spent < long_enough && count == length) length *= 2;
  }
  return std::chrono::duration<double, std::micro>(total).count();
}

double tell_speed(std::int64_t steps, double microseconds) {
  if (steps == 0) return 0;
  const double each = microseconds / static_cast<double>(steps);
  tell("{} {} in {}, {:.{}f} µs a step\n", is_interrupted() ? "Stopped after" : "Ran", counted(steps, "step"),
       duration_text(microseconds / 1e6), each, each < 10 ? 2 : 1);
  return each;
}

}  // namespace ganglion::runner
