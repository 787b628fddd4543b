#include "engine/cuda/libraries/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "engine/project/data_paths.hpp"

namespace ganglion::cuda {
namespace {

void* load(const std::filesystem::path& file) { return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL); }

// The Python package names the folders into which pip puts NVIDIA's wheels. They come before the system's libraries,
// since PyTorch or JAX in the same process would otherwise be left with those. One that is loaded already stays.
void* load_from_wheels(const std::string& file) {
  if (void* loaded = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD)) return loaded;
  std::istringstream folders(environment_variable("GANGLION_NVIDIA_WHEELS"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (void* loaded = folder.empty() ? nullptr : load(std::filesystem::path(folder) / file)) return loaded;
  }
  return nullptr;
}

}  // namespace

Library::Library(const std::string& file) : file_(file), handle_(load_from_wheels(file)) {
  if (handle_ == nullptr) handle_ = load(file);
  if (handle_ != nullptr) return;
  const std::string cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps one for each thread
  const std::string named = environment_variable("CUDA_HOME");
  const std::filesystem::path home = named.empty() ? "/usr/local/cuda" : named;
  for (const std::filesystem::path& folder :
       {home / "lib64", home / "lib", std::filesystem::path(GANGLION_CUDA_LIBRARIES)}) {
    handle_ = load(folder / file);
    if (handle_ != nullptr) return;
  }
  refuse("{}", cause);
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) refuse("{} is too old to have {}", file_, name);
  return address;
}

Library Library::companion(const std::string& file) const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) != 0) return Library(file);
  const std::filesystem::path beside = std::filesystem::path(loaded->l_name).replace_filename(file);
  return Library(load(beside) != nullptr ? beside.string() : file);
}

}  // namespace ganglion::cuda
