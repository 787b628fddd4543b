#include "engine/model/plugins.hpp"

#include <dlfcn.h>

#include "base/error.hpp"
#include "engine/project/library.hpp"

namespace ganglion {
namespace {

std::string& kernel_source() {
  static std::string text;
  return text;
}

}  // namespace

void load_plugin(const std::filesystem::path& path, Registry& registry) {
  // An absolute path keeps the loader from searching the system for the name.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) refuse("cannot load the plug-in: {}", dlerror());  // NOLINT(concurrency-mt-unsafe)
  const auto* version = static_cast<const char* const*>(dlsym(library, "ganglion_plugin_version"));
  auto* describe = reinterpret_cast<void (*)(Plugin&)>(dlsym(library, "ganglion_describe_plugin"));
  if (version == nullptr || describe == nullptr)
    refuse("{}: it has no GANGLION_PLUGIN, so it is no plug-in", path.string());
  if (std::string_view(*version) != GANGLION_VERSION) {
    refuse("{}: it was built against Ganglion {}; build it again against {}", path.string(), *version,
           GANGLION_VERSION);
  }
  Plugin plugin;
  describe(plugin);
  for (NodeType& type : plugin.nodes) {
    drop_shipped_type(registry, type.name);
    if (find_named(registry, type.name) != nullptr)
      refuse("{}: there is already a node type '{}'", path.string(), type.name);
    registry.push_back(std::move(type));
  }
  for (const std::string& header : plugin.kernel_headers) kernel_source() += header + "\n";
}

const std::string& plugin_kernel_source() { return kernel_source(); }

}  // namespace ganglion
