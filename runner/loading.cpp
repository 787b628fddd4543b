#include "runner/loading.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "nodes/registry.hpp"
#include "runner/output/messages.hpp"

namespace ganglion::runner {
namespace {

template <class Value>
Value choose(const char* what, const std::string& typed, const std::vector<std::pair<std::string, Value>>& choices) {
  std::vector<std::string> names;
  for (const auto& [name, value] : choices) {
    if (name == typed) return value;
    names.push_back(name);
  }
  refuse("unknown {} '{}'.{}", what, typed, suggest(typed, names));
}

}  // namespace

Registry& registry() {
  static Registry nodes = standard_nodes();
  return nodes;
}

Project open_project(const ProjectOptions& options) {
  Project project = Project::open(options.path);
  for (const std::string& setting : options.settings) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos || equals == 0) refuse("--set needs ADDRESS=VALUE, not '{}'", setting);
    try {
      project.set(setting.substr(0, equals), setting.substr(equals + 1));
    } catch (const InputError& error) {
      refuse("--set {}: {}", setting, error.what());
    }
  }
  if (options.seed) project.set("seed", *options.seed);
  return project;
}

Model checked_model(const Project& project, bool tells_warnings, const std::vector<Query>& queries) {
  Diagnostics diagnostics(project.path().string());
  Model model = build_model(project, registry(), diagnostics, queries);
  if (tells_warnings || diagnostics.has_errors()) tell("{}", diagnostics.text());
  if (diagnostics.has_errors()) refuse("the project has {}", counted(diagnostics.count(Severity::error), "error"));
  return model;
}

// Each member of a sweep has the same to say.
void warn_of(const std::string& warning) {
  static std::set<std::string> told;
  if (told.insert(warning).second) tell("warning: {}\n", printable(warning));
}

void warn(const std::vector<std::string>& warnings) { std::ranges::for_each(warnings, warn_of); }

BackendRequest read_backend(const BackendOptions& options) {
  BackendRequest request = backend_named(options.device, options.executor);
  for (const std::string& name : options.skipped_passes) {
    request.passes.*choose<bool Passes::*>("pass", name,
                                           {{"store_first", &Passes::store_first},
                                            {"drop_unread", &Passes::drop_unread},
                                            {"fuse", &Passes::fuse},
                                            {"overlap", &Passes::overlap},
                                            {"keep_on_chip", &Passes::keep_on_chip},
                                            {"use_cudnn", &Passes::use_cudnn},
                                            {"share_memory", &Passes::share_memory},
                                            {"upload_data", &Passes::upload_data},
                                            {"use_clusters", &Passes::use_clusters},
                                            {"capture", &Passes::capture},
                                            {"jit", &Passes::jit},
                                            {"channels_last", &Passes::channels_last}}) = false;
  }
  return request;
}

}  // namespace ganglion::runner
