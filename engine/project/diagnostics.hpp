#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace ganglion {

// A line's number tells its file too: each included file's lines start at the next multiple of this.
constexpr int lines_of_a_file = 1 << 22;

inline int file_of_line(int line) { return line / lines_of_a_file; }

enum class Severity { warning, error };

struct Diagnostic {
  Severity severity;
  int line;  // 0 if unknown
  std::string node;
  std::string cause;
  int port = -1;  // whose wire is at fault, if one is
};

class PortError : public LineError {
 public:
  PortError(int port, int line, const std::string& cause) : LineError(line, cause), port_(port) {}
  int port() const { return port_; }

 private:
  int port_;
};

// Gathers every problem of a project, so that a user can mend them all at once.
class Diagnostics {
 public:
  explicit Diagnostics(std::string file) : files_{std::move(file)} {}

  // For a file that the project includes. Returns what to add to its line numbers.
  int add_file(const std::string& file);

  // The node at `line` has its type from the file that holds `defining_line`. A problem in there is then reported at
  // the node's own line, and its cause starts with the file's.
  void note_use(const std::string& node, int line, int defining_line);

  const std::vector<std::string>& files() const { return files_; }

  void error(int line, const std::string& node, const std::string& cause, int port = -1);
  void warn(int line, const std::string& node, const std::string& cause);

  const std::vector<Diagnostic>& all() const { return all_; }
  int count(Severity severity) const;
  bool has_errors() const { return count(Severity::error) > 0; }

  // "file:line: error: node: cause" for each, in the order of their lines.
  std::string text() const;

 private:
  struct Use {
    int line;
    int file;
  };

  Diagnostic at_its_use(Diagnostic problem) const;

  std::map<std::string, Use> uses_;
  std::vector<std::string> files_;
  std::vector<Diagnostic> all_;
};

}  // namespace ganglion
