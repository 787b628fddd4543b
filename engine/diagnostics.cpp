#include "engine/diagnostics.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "formats/text.hpp"

namespace ganglion {

void Diagnostics::error(int line, const std::string& node, const std::string& cause) {
  all_.push_back({Severity::error, line, node, cause});
}

void Diagnostics::warn(int line, const std::string& node, const std::string& cause) {
  if (!all_.empty() && all_.back().node == node && all_.back().cause == cause) return;
  all_.push_back({Severity::warning, line, node, cause});
}

int Diagnostics::count(Severity severity) const {
  return static_cast<int>(std::ranges::count(all_, severity, &Diagnostic::severity));
}

std::string Diagnostics::text() const {
  std::vector<Diagnostic> sorted = all_;
  std::ranges::stable_sort(sorted, {}, &Diagnostic::line);
  std::string text;
  for (const Diagnostic& problem : sorted) {
    text += printable(fmt::format("{}{}: {}: {}{}", file_, problem.line > 0 ? fmt::format(":{}", problem.line) : "",
                                  problem.severity == Severity::error ? "error" : "warning",
                                  problem.node.empty() ? "" : problem.node + ": ", problem.cause));
    text += '\n';
  }
  return text;
}

}  // namespace ganglion
