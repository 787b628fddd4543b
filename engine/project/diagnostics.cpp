#include "engine/project/diagnostics.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {

int Diagnostics::add_file(const std::string& file) {
  constexpr std::size_t most_files = 500;
  if (files_.size() > most_files) refuse("a project can include at most {} different files", most_files);
  files_.push_back(file);
  return static_cast<int>(files_.size() - 1) * lines_of_a_file;
}

void Diagnostics::error(int line, const std::string& node, const std::string& cause, int port) {
  all_.push_back({Severity::error, line, node, cause, port});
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
    const int file = std::min(problem.line / lines_of_a_file, static_cast<int>(files_.size()) - 1);
    text += printable(fmt::format("{}{}: {}: {}{}", files_[file],
                                  problem.line > 0 ? fmt::format(":{}", problem.line - file * lines_of_a_file) : "",
                                  problem.severity == Severity::error ? "error" : "warning",
                                  problem.node.empty() ? "" : problem.node + ": ", problem.cause));
    text += '\n';
  }
  return text;
}

}  // namespace ganglion
