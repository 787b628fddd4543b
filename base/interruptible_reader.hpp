// Reads a pipe so that a wait for it can be interrupted. Callers add the pipe's name to errors.
#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <string>

namespace ganglion {

// Nothing is lost by it, and the read can be tried again.
class WaitInterrupted : public std::exception {};

// While the calling thread waits for a pipe, it asks this now and then whether to throw a WaitInterrupted.
void interrupt_waits_if(std::function<bool()> should_interrupt);

class InterruptibleReader {
 public:
  explicit InterruptibleReader(const std::filesystem::path& path);
  ~InterruptibleReader();
  InterruptibleReader(const InterruptibleReader&) = delete;
  InterruptibleReader& operator=(const InterruptibleReader&) = delete;

  // Waits only until there is a byte. Empty at the end.
  std::string read_some(std::size_t most_bytes) const;

 private:
  int descriptor_;
};

}  // namespace ganglion
