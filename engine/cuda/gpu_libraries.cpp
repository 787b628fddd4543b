#include "engine/runtime/devices/gpu_libraries.hpp"

#include <algorithm>

#include "engine/compiler/passes/passes.hpp"
#include "engine/cuda/compiler.hpp"
#include "engine/cuda/libraries/blas.hpp"
#include "engine/model/plugins.hpp"

namespace ganglion {
namespace {

bool needs_blas(const Program& program, bool is_fused) {
  return std::ranges::any_of(program, [&](const Command& command) {
    if (command.body() != nullptr) return needs_blas(*command.body(), is_fused);
    if (!command.is_product()) return false;
    return is_fused ? job_kind_of(command) == JobKind::library && !suits_own_tiles(command)
                    : !cuda::is_vector_product(command);
  });
}

}  // namespace

// cuBLAS takes a tenth of a second and 160 MB to load, so it is tried only if it would be used.
std::string missing_gpu_library(const Program& program, bool may_fuse) {
  std::string no_compiler = cuda::why_no_compiler();
  if (!no_compiler.empty() && !plugin_kernel_source().empty()) return no_compiler;
  return needs_blas(program, may_fuse && no_compiler.empty()) ? cuda::why_no_blas() : "";
}

}  // namespace ganglion
