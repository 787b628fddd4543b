#include "engine/cuda/driver.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace ganglion::cuda {
namespace {

// A driver runs the machine code of any toolkit of its major version. Conditional nodes in graphs came with 12.3.
constexpr int oldest_driver = std::max(12030, CUDA_VERSION / 1000 * 1000);

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

int version_of(const Library& library) {
  int version = 0;
  reinterpret_cast<decltype(&cuDriverGetVersion)>(library.symbol("cuDriverGetVersion"))(&version);
  return version;
}

Library find_driver() {
  try {
    return Library("libcuda.so.1");
  } catch (const InputError& error) {
    refuse("no NVIDIA driver was found ({})", error.what());
  }
}

// The version comes first, since an old driver also lacks some of the functions.
Library find_recent_driver() {
  Library library = find_driver();
  if (const int version = version_of(library); version < oldest_driver) {
    refuse("the NVIDIA driver supports CUDA {}, and this program needs {} or later; update the driver",
           version_text(version), version_text(oldest_driver));
  }
  return library;
}

}  // namespace

const Driver& driver() {
  static const Driver functions{find_recent_driver()};
  return functions;
}

std::string explain(CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  driver().cuGetErrorName(result, &name);
  driver().cuGetErrorString(result, &meaning);
  std::string text = name == nullptr || meaning == nullptr ? fmt::format("CUDA error {}", static_cast<int>(result))
                                                           : fmt::format("{} ({})", meaning, name);
  if (result != CUDA_ERROR_UNSUPPORTED_PTX_VERSION) return text;
  return fmt::format(
      "{}; the driver supports CUDA {}, and cannot translate kernels from a newer toolkit for this GPU. This program "
      "was built with CUDA {}; update the driver, or build and run with a toolkit that is no newer than it",
      text, version_text(version_of(driver().library)), version_text(CUDA_VERSION));
}

void check(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) throw std::runtime_error(fmt::format("CUDA failed while {}: {}", doing, explain(result)));
}

}  // namespace ganglion::cuda
