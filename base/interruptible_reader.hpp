// Reads a pipe a byte at a time. A wait for a quiet pipe can be broken off. Callers add the pipe's name to errors.
#pragma once

#include <array>
#include <exception>
#include <filesystem>
#include <functional>
#include <optional>

namespace ganglion {

// Nothing is lost by it, and the read can be tried again.
class WaitBrokenOff : public std::exception {};

// While the calling thread waits for a pipe, it asks this now and then whether to throw a WaitBrokenOff.
void break_off_waits_if(std::function<bool()> has_better_to_do);

class InterruptibleReader {
 public:
  explicit InterruptibleReader(const std::filesystem::path& path);
  ~InterruptibleReader();
  InterruptibleReader(const InterruptibleReader&) = delete;
  InterruptibleReader& operator=(const InterruptibleReader&) = delete;

  // Empty at the end.
  std::optional<char> next() { return taken_ < filled_ || refill() ? std::optional(buffer_[taken_++]) : std::nullopt; }

 private:
  bool refill();

  int descriptor_;
  std::array<char, 16384> buffer_{};
  std::size_t taken_ = 0;
  std::size_t filled_ = 0;
};

}  // namespace ganglion
