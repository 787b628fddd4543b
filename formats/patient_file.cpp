#include "formats/patient_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <system_error>

#include "formats/error.hpp"

namespace ganglion {
namespace {

std::function<bool()>& reason_to_break_off() {
  thread_local std::function<bool()> reason;
  return reason;
}

}  // namespace

void break_off_waits_if(std::function<bool()> has_better_to_do) { reason_to_break_off() = std::move(has_better_to_do); }

// Without O_NONBLOCK, opening a pipe waits for its writer.
PatientFile::PatientFile(const std::filesystem::path& path)
    : path_(path),
      descriptor_(std::filesystem::is_directory(path) ? -1 : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0) refuse("{}: cannot open it as a file", path.string());
}

PatientFile::~PatientFile() { close(descriptor_); }

bool PatientFile::refill() {
  constexpr int milliseconds_between_questions = 20;
  for (pollfd wanted{descriptor_, POLLIN, 0};;) {
    if (poll(&wanted, 1, milliseconds_between_questions) <= 0) {
      if (reason_to_break_off() && reason_to_break_off()()) throw WaitBrokenOff();
      continue;
    }
    const ssize_t count = read(descriptor_, buffer_.data(), buffer_.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (count < 0) refuse("{}: cannot read it: {}", path_.string(), std::generic_category().message(errno));
    taken_ = 0;
    filled_ = count;
    return count > 0;
  }
}

}  // namespace ganglion
