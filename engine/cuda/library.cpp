#include "engine/cuda/library.hpp"

#include <dlfcn.h>

#include "engine/data_paths.hpp"
#include "formats/error.hpp"

namespace ganglion::cuda {

Library::Library(const std::string& file) : file_(file), handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  const std::string cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps one for each thread
  const std::string home = environment_variable("CUDA_HOME");
  for (const std::string& folder :
       {(home.empty() ? "/usr/local/cuda" : home) + "/lib64", std::string(GANGLION_CUDA_LIBRARIES)}) {
    handle_ = dlopen(fmt::format("{}/{}", folder, file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
  }
  refuse("{}", cause);
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) refuse("{} is too old to have {}", file_, name);
  return address;
}

}  // namespace ganglion::cuda
