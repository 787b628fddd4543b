#include <fmt/format.h>

#include "base/error.hpp"
#include "engine/cuda/codegen/fused_source.hpp"
#include "engine/cuda/codegen/printer.hpp"
#include "engine/cuda/codegen/resident_source.hpp"
#include "engine/runtime/simulation.hpp"
#include "runner/loading.hpp"

namespace ganglion::runner {

void plan_source(const ProjectOptions& project, const BackendOptions& backend) {
  BackendRequest request = read_backend(backend);
  if (request.device == DeviceKind::cpu || request.executor == ExecutorKind::cpu ||
      request.executor == ExecutorKind::stepwise || !request.passes.fuse)
    refuse("only the graph and resident executors generate source, on the device 'cuda' and with the pass 'fuse'");
  request.device = DeviceKind::cuda;
  request.may_assume_gpu = true;
  const Simulation simulation(checked_model(open_project(project)), {.backend = request, .observe_outputs = false});

  const Backend& chosen = simulation.backend();
  const Plan& plan = simulation.plan();
  const std::vector<Block>& blocks = simulation.model().blocks;
  const cuda::Module module =
      plan.residence ? cuda::write_resident_source(plan, false).module : cuda::write_fused_source(plan, blocks).module;
  const std::string gpu =
      chosen.assumes_gpu ? "an H100 without cuDNN, because " + chosen.reason : "the " + chosen.device->description();
  fmt::print("{}{}\n{}",
             cuda::print_comment(fmt::format("Executor {}, planned for {}.", name_of(chosen.executor), gpu)),
             cuda::print_comment("The headers in kernels/ define what is called here, and calls of libraries are not "
                                 "shown. Names with g_ lie in global memory, with s_ in shared memory and with r_ in "
                                 "registers. A kernel's view of a block is {pointer, stride of a row, stride of a "
                                 "column, whether it overwrites}."),
             cuda::print(module, cuda::Reader::person));
}

}  // namespace ganglion::runner
