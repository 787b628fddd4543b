// The editor is a program of its own, so that the runner needs no Qt.
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "remote/tunnel.hpp"
#include "runner/commands/commands.hpp"
#include "runner/loading.hpp"

namespace ganglion::runner {
namespace {

void check_count(const char* option, const std::optional<std::string>& text, std::int64_t least) {
  if (text && parse_integer(*text).value_or(-1) < least)
    refuse("{} needs a whole number from {}, not '{}'", option, least, *text);
}

void check_recording(const EditOptions& options) {
  constexpr int most_fps = 50;  // beyond which browsers slow a GIF down
  if (!options.record && (options.observer || options.every || options.fps))
    refuse("{} needs --record", options.observer ? "--observer" : options.every ? "--every" : "--fps");
  if (options.size && !options.record && !options.screenshot) refuse("--size needs --screenshot or --record");
  if (!options.record) return;
  if (options.screenshot) refuse("give --screenshot or --record, not both");
  if (!options.steps) refuse("--record needs --steps");
  check_count("--steps", options.steps, 1);
  check_count("--every", options.every, 1);
  check_count("--fps", options.fps, 1);
  if (options.fps && parse_integer(*options.fps) > most_fps) refuse("--fps can be at most {}", most_fps);
}

void check_options(const EditOptions& options) {
  read_backend({.device = options.device});
  check_count("--steps", options.steps, 0);
  if (options.steps && options.project.empty()) refuse("--steps needs a project");
  if (options.theme && options.theme != "light" && options.theme != "dark")
    refuse("unknown theme '{}'.{}", *options.theme, suggest(*options.theme, {"light", "dark"}));
  if (options.host) remote::Place::parse(*options.host);
  if (options.attach && (!options.project.empty() || options.attach->ends_with(".yaml")))
    refuse("--attach takes the project from the run, so give none");
  if (options.attach && (options.steps || options.device != "auto"))
    refuse("--attach leaves the run as it is, so it cannot have {}", options.steps ? "--steps" : "--device");
  check_recording(options);
  const std::optional<std::string>& file = options.record ? options.record : options.screenshot;
  if (!file) return;
  if (!options.project.empty() && is_same_file(*file, options.project))
    refuse("{} would overwrite the project", options.record ? "--record" : "--screenshot");
  require_writable(*file);
}

}  // namespace

void edit(const EditOptions& options, const std::vector<std::string>& plugins) {
  check_options(options);
  const std::filesystem::path editor =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("ganglion-editor");
  if (!std::filesystem::exists(editor))
    throw std::runtime_error(
        "this Ganglion was built without its editor, which needs Qt 6 and giflib (Debian's qt6-base-dev and "
        "libgif-dev)");
  std::vector<std::string> words{editor.string(), "--device", options.device};
  for (const auto& [name, count] :
       {std::pair{"--steps", options.steps}, {"--every", options.every}, {"--fps", options.fps}}) {
    if (count) words.insert(words.end(), {name, std::to_string(*parse_integer(*count))});
  }
  for (const auto& [name, text] : {std::pair{"--screenshot", options.screenshot},
                                   {"--record", options.record},
                                   {"--observer", options.observer},
                                   {"--size", options.size},
                                   {"--theme", options.theme},
                                   {"--on", options.host},
                                   {"--attach", options.attach}}) {
    if (text) words.insert(words.end(), {name, *text});
  }
  for (const std::string& plugin : plugins) words.insert(words.end(), {"--plugin", plugin});
  if (!options.project.empty()) words.insert(words.end(), {"--", options.project});
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  execv(pointers[0], pointers.data());
  throw std::runtime_error(fmt::format("cannot start {}: {}", editor.string(), std::strerror(errno)));
}

}  // namespace ganglion::runner
