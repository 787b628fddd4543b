// Frames over a stream of bytes. Each side starts with a line that names its version. A frame is its length in four
// bytes, little end first, and a Zstandard frame. That refers to the frame before it, so what stays the same is free.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ganglion::remote {

// The other side has gone, which is worth another try. What it sent wrongly is an InputError, which is not.
class LinkLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class FrameWriter {
 public:
  // The first comes with the version.
  std::string pack(std::string frame);

 private:
  bool has_greeted_ = false;
  std::string previous_;
};

class FrameReader {
 public:
  void add(std::string_view bytes) { unread_ += bytes; }

  // Empty until a whole one has come. Throws an InputError for another version or a malformed frame.
  std::optional<std::string> next();

 private:
  bool take_greeting();

  bool was_greeted_ = false;
  std::string unread_;
  std::string previous_;
};

// It never blocks, and does not own its descriptors.
class Link {
 public:
  Link(int input, int output);

  void send(std::string frame) { unsent_ += writer_.pack(std::move(frame)); }
  std::optional<std::string> receive() { return reader_.next(); }

  // Moves bytes both ways, after waiting at most this long for any, or for `waker` to be readable. Throws a LinkLost.
  void pump(std::chrono::milliseconds patience, int waker = -1);

  // Both throw a LinkLost once they give up.
  std::string await_frame(const std::function<bool()>& gives_up);
  void flush(const std::function<bool()>& gives_up);

  // Since a byte last came.
  std::chrono::steady_clock::duration silence() const { return std::chrono::steady_clock::now() - last_heard_; }

 private:
  int input_;
  int output_;
  FrameWriter writer_;
  FrameReader reader_;
  std::string unsent_;
  std::size_t sent_ = 0;  // of those
  std::chrono::steady_clock::time_point last_heard_ = std::chrono::steady_clock::now();
};

// A test for `await_frame` and `flush`.
std::function<bool()> after(std::chrono::seconds patience);

}  // namespace ganglion::remote
