// The editor is a program of its own, so that the runner needs no Qt.
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "runner/commands/commands.hpp"
#include "runner/loading.hpp"

namespace ganglion::runner {
namespace {

void check_options(const EditOptions& options) {
  read_backend({.device = options.device});
  if (options.steps && parse_integer(*options.steps).value_or(-1) < 0)
    refuse("--steps needs a whole number from 0, not '{}'", *options.steps);
  if (options.steps && options.project.empty()) refuse("--steps needs a project");
  if (options.theme && options.theme != "light" && options.theme != "dark")
    refuse("unknown theme '{}'.{}", *options.theme, suggest(*options.theme, {"light", "dark"}));
  if (!options.screenshot) return;
  if (!options.project.empty() && is_same_file(*options.screenshot, options.project))
    refuse("--screenshot would overwrite the project");
  require_writable(*options.screenshot);
}

}  // namespace

void edit(const EditOptions& options, const std::vector<std::string>& plugins) {
  check_options(options);
  const std::filesystem::path editor =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("ganglion-editor");
  if (!std::filesystem::exists(editor))
    throw std::runtime_error("this Ganglion was built without its editor, which needs Qt 6 (Debian's qt6-base-dev)");
  std::vector<std::string> words{editor.string(), "--device", options.device};
  if (options.steps) words.insert(words.end(), {"--steps", std::to_string(*parse_integer(*options.steps))});
  if (options.screenshot) words.insert(words.end(), {"--screenshot", *options.screenshot});
  if (options.theme) words.insert(words.end(), {"--theme", *options.theme});
  for (const std::string& plugin : plugins) words.insert(words.end(), {"--plugin", plugin});
  if (!options.project.empty()) words.insert(words.end(), {"--", options.project});
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  execv(pointers[0], pointers.data());
  throw std::runtime_error(fmt::format("cannot start {}: {}", editor.string(), std::strerror(errno)));
}

}  // namespace ganglion::runner
