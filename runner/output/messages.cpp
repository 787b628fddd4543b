#include "runner/output/messages.hpp"

#include <cstdio>
#include <optional>
#include <utility>

namespace ganglion::runner {
namespace {

std::optional<std::string>& untold() {
  static std::optional<std::string> text;
  return text;
}

}  // namespace

void tell_aloud(const std::string& text) { std::fputs(text.c_str(), stderr); }

void keep_quiet() { untold().emplace(); }

std::string take_untold() { return untold() ? std::exchange(*untold(), "") : ""; }

void tell_text(const std::string& text) {
  constexpr std::size_t most_kept = 1 << 16;
  if (!untold()) return tell_aloud(text);
  if (untold()->size() < most_kept) *untold() += text;
}

}  // namespace ganglion::runner
