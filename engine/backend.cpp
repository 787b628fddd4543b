#include "engine/backend.hpp"

#include "formats/error.hpp"

namespace ganglion {
namespace {

// A CPU core finishes this many multiply-adds in about the time of a few GPU launches.
constexpr std::int64_t least_gpu_work = 100'000;

void open_device(const BackendRequest& request, const Program& program, Backend& backend) {
  const bool needs_cuda = request.executor == ExecutorKind::graph;
  if (needs_cuda && request.device == DeviceKind::cpu) refuse("the graph executor runs only on the device 'cuda'");
  std::int64_t work = 0;
  for (const Command& command : program) work += command.work();

  if (needs_cuda || request.device == DeviceKind::cuda) {
    backend.device = open_cuda();
    backend.reason = "as asked";
  } else if (request.device == DeviceKind::cpu || request.executor == ExecutorKind::cpu) {
    backend.reason = "as asked";
  } else if (work < least_gpu_work) {
    backend.reason = "a step is too small to gain from a GPU";
  } else {
    try {
      backend.device = open_cuda();
      backend.reason = "a step is large enough to gain from the GPU";
    } catch (const InputError& error) {
      backend.reason = error.what();
    }
  }
  backend.device_kind = backend.device ? DeviceKind::cuda : DeviceKind::cpu;
  if (!backend.device) backend.device = open_cpu();
}

}  // namespace

Backend choose_backend(const BackendRequest& request, const Program& program) {
  Backend backend;
  open_device(request, program, backend);
  const bool on_cuda = backend.device_kind == DeviceKind::cuda;
  backend.executor = request.executor.value_or(on_cuda ? ExecutorKind::graph : ExecutorKind::cpu);
  if (on_cuda && backend.executor == ExecutorKind::cpu) refuse("the cpu executor runs only on the device 'cpu'");

  backend.passes = request.passes;
  if (backend.executor == ExecutorKind::stepwise) backend.passes.fuse = false;
  if (backend.executor != ExecutorKind::graph) backend.passes.overlap = false;
  if (const std::string obstacle = backend.passes.fuse ? backend.device->why_no_fusion() : ""; !obstacle.empty()) {
    backend.passes.fuse = false;
    backend.reason += "; nothing is fused, because " + obstacle;
  }
  backend.passes.use_cudnn = backend.passes.use_cudnn && backend.device->has_convolutions();
  return backend;
}

const char* name_of(DeviceKind kind) { return kind == DeviceKind::cuda ? "cuda" : "cpu"; }

const char* name_of(ExecutorKind kind) {
  return kind == ExecutorKind::graph ? "graph" : kind == ExecutorKind::stepwise ? "stepwise" : "cpu";
}

std::string describe(const Backend& backend) {
  const bool on_gpu = backend.device_kind == DeviceKind::cuda;
  return fmt::format("Device {}{}, executor {}: {}", name_of(backend.device_kind),
                     on_gpu ? " (" + backend.device->description() + ")" : "", name_of(backend.executor),
                     backend.reason);
}

}  // namespace ganglion
