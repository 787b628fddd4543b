#include "engine/runtime/gpu_findings.hpp"

namespace ganglion {

std::vector<Finding> gpu_findings() {
  return {{"GPU", false, "this program was built without the CUDA toolkit",
           "Projects run on the CPU. For a GPU, install the CUDA toolkit and build Ganglion again."}};
}

}  // namespace ganglion
