#include "formats/models/hdf5_library.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "base/error.hpp"

namespace ganglion::hdf5 {
namespace {

void* load_library() {
  constexpr int mode = RTLD_NOW | RTLD_LOCAL;
  const char* named = std::getenv("GANGLION_HDF5");  // NOLINT(concurrency-mt-unsafe): we never set one
  if (named != nullptr && *named != '\0') {
    if (void* handle = dlopen(named, mode)) return handle;
    refuse("GANGLION_HDF5 names no library: {}", dlerror());  // NOLINT(concurrency-mt-unsafe): one for each thread
  }
  // The versions 2.0, 1.14, 1.12 and 1.10, and then whichever is installed with its headers.
  for (const char* version : {".320", ".310", ".200", ".103", ""}) {
    for (const char* name : {"libhdf5_serial", "libhdf5"}) {
      if (void* handle = dlopen(fmt::format("{}.so{}", name, version).c_str(), mode)) return handle;
    }
  }
  refuse("NIR files need the HDF5 library, as in Debian's libhdf5-dev; install it, or set GANGLION_HDF5 to its path");
}

}  // namespace

Library::Library() : handle_(load_library()) {
  find("H5Pset_virtual");  // which came with the ids of 64 bits
  if (H5open() < 0) refuse("the HDF5 library cannot start");
}

void* Library::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) refuse("NIR files need HDF5 1.10 or later, and the library that was found lacks {}", name);
  return address;
}

const Library& Library::get() {
  static const Library library;
  return library;
}

Handle::Handle(Id id) : id_(checked(id)) {}

std::int64_t checked(std::int64_t result) {
  if (result < 0) refuse("the file is damaged or cut short");
  return result;
}

}  // namespace ganglion::hdf5
