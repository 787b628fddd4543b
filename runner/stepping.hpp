#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

namespace ganglion::runner {

using Clock = std::chrono::steady_clock;

// Calls `launch` with more and more steps until they take `long_enough`, and Ctrl-C may wait twice that. `launch`
// returns how long it spent on other things than the steps. The result is the microseconds that all steps took.
double advance(std::int64_t steps, std::chrono::milliseconds long_enough,
               const std::function<Clock::duration(std::int64_t count)>& launch);

Clock::duration time_of(const std::function<void()>& action);

// Prints how long the steps took, and returns the microseconds of one.
double tell_speed(std::int64_t steps, double microseconds);

}  // namespace ganglion::runner
