#include "engine/project/data_paths.hpp"

#include <cstdlib>
#include <sstream>
#include <vector>

#include <fmt/format.h>

#include "base/error.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;

void append_folders(const std::string& list, const char* subfolder, std::vector<fs::path>& folders) {
  std::istringstream stream(list);
  for (std::string folder; std::getline(stream, folder, ':');) {
    if (!folder.empty()) folders.push_back(fs::path(folder) / subfolder);
  }
}

std::vector<fs::path> search_folders(const Graph& graph, int line) {
  std::vector<fs::path> folders;
  if (const std::size_t file = line / lines_of_a_file; file > 0 && file < graph.files.size())
    folders.push_back(fs::path(graph.files[file]).parent_path());
  if (line == 0 && !graph.folder.empty()) folders.emplace_back(".");
  folders.push_back(graph.folder.empty() ? "." : graph.folder);
  append_folders(environment_variable("GANGLION_DATA"), "", folders);
  const std::string home = environment_variable("HOME");
  const std::string own = environment_variable("XDG_DATA_HOME");
  append_folders(own.empty() && !home.empty() ? home + "/.local/share" : own, "datasets", folders);
  const std::string shared = environment_variable("XDG_DATA_DIRS");
  append_folders(shared.empty() ? "/usr/local/share:/usr/share" : shared, "datasets", folders);
  return folders;
}

std::string how_to_get(const fs::path& path) {
  if (*path.begin() != "fashion-mnist") return " $GANGLION_DATA can name another folder.";
  return " On Debian and Ubuntu, get Fashion-MNIST with 'sudo apt install dataset-fashion-mnist'. Elsewhere, download "
         "its four files from https://github.com/zalandoresearch/fashion-mnist into $GANGLION_DATA/fashion-mnist.";
}

}  // namespace

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here changes the environment
  return value != nullptr ? value : "";
}

fs::path find_data_file(const Graph& graph, const Properties& properties, const std::string& name) {
  std::string text = properties.text(name);
  if (text.starts_with("~/")) text.replace(0, 1, environment_variable("HOME"));
  fs::path path = text;
  const int line = properties.line(name);
  std::error_code ignored;
  if (path.is_absolute()) {
    if (fs::exists(path, ignored)) return path;
    throw LineError(line, fmt::format("cannot find the file '{}'", text));
  }
  std::vector<std::string> tried;
  for (const fs::path& folder : search_folders(graph, line)) {
    if (fs::exists(folder / path, ignored)) return folder / path;
    tried.push_back(folder.string());
  }
  throw LineError(
      line, fmt::format("cannot find the file '{}' in any of: {}.{}", text, fmt::join(tried, ", "), how_to_get(path)));
}

}  // namespace ganglion
