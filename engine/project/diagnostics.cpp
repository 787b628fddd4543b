#include "engine/project/diagnostics.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion {
namespace {

std::string without_digits(std::string text) {
  std::erase_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return text;
}

// With `#` for each name that may be the number of a Stack's copy.
std::string without_copy_numbers(const std::string& address) {
  std::string result = address.substr(0, address.find('/'));
  for (std::size_t slash = result.size(); slash < address.size();) {
    const std::size_t end = std::min(address.find('/', slash + 1), address.size());
    const std::string name = address.substr(slash, end - slash);
    result += without_digits(name) == "/" ? "/#" : name;
    slash = end;
  }
  return result;
}

// A mistake in a Stack's body is one mistake, in however many copies it shows. Only the first has suggestions.
bool repeats_another_copy(const std::vector<Diagnostic>& all, const Diagnostic& problem) {
  const std::string body = without_copy_numbers(problem.node);
  if (body == problem.node) return false;
  const std::string cause = without_digits(problem.cause.substr(0, problem.cause.find(" Did you mean")));
  return std::ranges::any_of(all, [&](const Diagnostic& known) {
    return known.line == problem.line && known.severity == problem.severity && known.node != problem.node &&
           without_copy_numbers(known.node) == body && without_digits(known.cause).starts_with(cause);
  });
}

}  // namespace

int Diagnostics::add_file(const std::string& file) {
  constexpr std::size_t most_files = 500;
  if (files_.size() > most_files) refuse("a project can include at most {} different files", most_files);
  files_.push_back(file);
  return static_cast<int>(files_.size() - 1) * lines_of_a_file;
}

void Diagnostics::note_use(const std::string& node, int line, int defining_line) {
  uses_[node] = {line, file_of_line(defining_line)};
}

Diagnostic Diagnostics::at_its_use(Diagnostic problem) const {
  for (std::string node = problem.node; !node.empty();
       node.resize(node.find('/') == std::string::npos ? 0 : node.rfind('/'))) {
    const auto use = uses_.find(node);
    if (use == uses_.end() || use->second.file != file_of_line(problem.line)) continue;
    problem.cause = fmt::format("{}:{}: {}", files_[use->second.file], problem.line % lines_of_a_file, problem.cause);
    problem.line = use->second.line;
  }
  return problem;
}

void Diagnostics::error(int line, const std::string& node, const std::string& cause, int port) {
  const Diagnostic problem = at_its_use({Severity::error, line, node, cause, port});
  if (!repeats_another_copy(all_, problem)) all_.push_back(problem);
}

void Diagnostics::warn(int line, const std::string& node, const std::string& cause) {
  const Diagnostic warning = at_its_use({Severity::warning, line, node, cause});
  if (repeats_another_copy(all_, warning)) return;
  if (all_.empty() || all_.back().node != node || all_.back().cause != warning.cause) all_.push_back(warning);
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
