#include <cuda.h>
#include <link.h>

#include <filesystem>

#include "base/error.hpp"
#include "engine/cuda/compiler.hpp"
#include "engine/cuda/libraries/blas.hpp"
#include "engine/cuda/libraries/dnn.hpp"
#include "engine/cuda/libraries/library.hpp"
#include "engine/runtime/devices/device.hpp"
#include "engine/runtime/gpu_findings.hpp"

namespace ganglion {
namespace {

constexpr int toolkit_major = CUDA_VERSION / 1000;

std::string loaded_file(const std::string& stem) {
  std::pair<std::string, std::string> search{stem, stem};
  const auto look = [](dl_phdr_info* loaded, std::size_t /*size*/, void* data) {
    auto& [wanted, found] = *static_cast<decltype(search)*>(data);
    if (!std::filesystem::path(loaded->dlpi_name).filename().string().starts_with(wanted)) return 0;
    found = loaded->dlpi_name;
    return 1;
  };
  dl_iterate_phdr(look, &search);
  return search.second;
}

Finding gpu_finding() {
  try {
    return {"GPU", true, open_cuda()->description(), ""};
  } catch (const std::runtime_error& error) {
    return {"GPU", false, error.what(),
            fmt::format("Projects run on the CPU. A GPU needs compute capability 7.5 or later, and NVIDIA's driver for "
                        "CUDA {} or later.",
                        toolkit_major > 12 ? std::to_string(toolkit_major) : "12.3")};
  }
}

Finding library_finding(const char* part, const char* stem, const std::string& why_not, const char* loss) {
  if (why_not.empty()) return {part, true, loaded_file(stem), ""};
  return {part, false, why_not,
          fmt::format("{} If pip installed Ganglion, install it with the extra [cuda{}]. Otherwise set CUDA_HOME to a "
                      "toolkit of CUDA {} that has it.",
                      loss, toolkit_major == 12 ? "12" : "", toolkit_major)};
}

Finding dnn_finding() {
  constexpr const char* loss = "Without it, large convolutions are slower.";
  if (cuda::has_dnn()) return library_finding("cuDNN", "libcudnn.so", "", loss);
  try {
    const cuda::Library library("libcudnn.so.9");
  } catch (const InputError& error) {
    return library_finding("cuDNN", "libcudnn.so", error.what(), loss);
  }
  return {"cuDNN", false, "it is installed, but this program was not built with its headers",
          fmt::format("{} Build Ganglion again where they are installed.", loss)};
}

}  // namespace

std::vector<Finding> gpu_findings() {
  return {gpu_finding(),
          library_finding("NVRTC", "libnvrtc.so", cuda::why_no_compiler(), "Without it, small steps are slower."),
          library_finding("cuBLAS", "libcublas.so", cuda::why_no_blas(), "Without it, large layers run on the CPU."),
          dnn_finding()};
}

}  // namespace ganglion
