// Stands in for cuda/ in a build without the toolkit.
#include "base/error.hpp"
#include "engine/runtime/devices/device.hpp"
#include "engine/runtime/devices/gpu_libraries.hpp"

namespace ganglion {

std::unique_ptr<Device> open_cuda() {
  refuse("CUDA is not available: this program was built without the CUDA toolkit");
}

std::string missing_gpu_library(const Program& /*program*/, bool /*may_fuse*/) { return ""; }

}  // namespace ganglion
