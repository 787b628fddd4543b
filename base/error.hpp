#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/core.h>

namespace ganglion {

// A wrong call, project or input file: something the user can mend. Any other exception is a failure while running.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An input error at a line of a text whose name the catcher knows.
class LineError : public InputError {
 public:
  LineError(int line, const std::string& cause) : InputError(cause), line_(line) {}
  int line() const { return line_; }

 private:
  int line_;
};

// A run that cannot go on, though its simulation is sound and can be saved.
class Halt : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  throw InputError(fmt::format(cause, std::forward<Arguments>(arguments)...));
}

}  // namespace ganglion
