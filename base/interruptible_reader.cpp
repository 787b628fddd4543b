#include "base/interruptible_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion {
namespace {

std::function<bool()>& reason_to_break_off() {
  thread_local std::function<bool()> reason;
  return reason;
}

}  // namespace

void break_off_waits_if(std::function<bool()> has_better_to_do) { reason_to_break_off() = std::move(has_better_to_do); }

// Without O_NONBLOCK, opening a pipe waits for its writer.
InterruptibleReader::InterruptibleReader(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse("cannot open it: {}", last_error());
}

InterruptibleReader::~InterruptibleReader() { close(descriptor_); }

bool InterruptibleReader::refill() {
  constexpr int milliseconds_between_questions = 20;
  for (pollfd wanted{descriptor_, POLLIN, 0};;) {
    if (poll(&wanted, 1, milliseconds_between_questions) <= 0) {
      if (reason_to_break_off() && reason_to_break_off()()) throw WaitBrokenOff();
      continue;
    }
    const ssize_t count = read(descriptor_, buffer_.data(), buffer_.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count < 0) refuse("cannot read it: {}", last_error());
    taken_ = 0;
    filled_ = count;
    return count > 0;
  }
}

}  // namespace ganglion
