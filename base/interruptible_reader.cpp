#include "base/interruptible_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"

namespace ganglion {
namespace {

std::function<bool()>& interrupt_check() {
  thread_local std::function<bool()> check;
  return check;
}

}  // namespace

void interrupt_waits_if(std::function<bool()> should_interrupt) { interrupt_check() = std::move(should_interrupt); }

// Without O_NONBLOCK, opening a pipe waits for its writer.
InterruptibleReader::InterruptibleReader(const std::filesystem::path& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse("cannot open it: {}", last_error());
}

InterruptibleReader::~InterruptibleReader() { close(descriptor_); }

std::string InterruptibleReader::read_some(std::size_t most_bytes) const {
  constexpr int poll_milliseconds = 20;
  std::string bytes(most_bytes, '\0');
  for (pollfd wanted{descriptor_, POLLIN, 0};;) {
    if (poll(&wanted, 1, poll_milliseconds) <= 0) {
      if (interrupt_check() && interrupt_check()()) throw WaitInterrupted();
      continue;
    }
    const ssize_t count = read(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count < 0) refuse("cannot read it: {}", last_error());
    bytes.resize(count);
    return bytes;
  }
}

}  // namespace ganglion
