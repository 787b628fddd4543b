#include "runner/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <initializer_list>

namespace ganglion::runner {
namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): a handler has no other way
std::atomic<int> caught = 0;
std::atomic<std::int64_t> caught_at = 0;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

// A closing terminal and `timeout` send their signal twice at once, so only a later Ctrl-C is a person's second.
void on_signal(int signal) {
  constexpr std::int64_t least_milliseconds_between = 1000;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  std::int64_t first = 0;
  if (caught_at.compare_exchange_strong(first, now)) {
    caught = signal;
  } else if (signal == SIGINT && now - first >= least_milliseconds_between) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  // Ctrl-C also ends whatever reads our output through a pipe.
  std::signal(SIGPIPE, SIG_IGN);
  // A closed terminal saves too, unless nohup has said to run on.
  if (struct sigaction old{}; sigaction(SIGHUP, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, nullptr);
}

void stop_catching_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (struct sigaction old{}; sigaction(signal, nullptr, &old) == 0 && old.sa_handler == on_signal)
      std::signal(signal, SIG_DFL);
  }
}

bool is_interrupted() { return caught != 0; }

void pass_on_interrupt() {
  if (!is_interrupted()) return;
  std::signal(caught, SIG_DFL);
  std::raise(caught);
}

}  // namespace ganglion::runner
