#pragma once

#include <fmt/format.h>

#include <string>

namespace ganglion::runner {

// To standard error. A run must go on and save even if nobody reads that any more.
void tell_aloud(const std::string& text);

// From then on `tell` only keeps what it is told, since another rank says the same.
void keep_quiet();
std::string take_untold();

void tell_text(const std::string& text);

template <class... Arguments>
void tell(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  tell_text(fmt::format(text, std::forward<Arguments>(arguments)...));
}

}  // namespace ganglion::runner
