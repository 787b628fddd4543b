#include "engine/runtime/devices/backend.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "engine/compiler/cost_model.hpp"
#include "engine/runtime/devices/gpu_libraries.hpp"

namespace ganglion {
namespace {

// Below this a GPU cannot win back its start, which is a second or two.
constexpr double least_microseconds_for_a_gpu = 2;

constexpr resident::Chip h100{.largest_cluster = 8, .shared_bytes = 227 * 1024, .multiprocessors = 132};

template <class Kind>
std::optional<Kind> kind_named(const char* what, const std::string& typed, std::initializer_list<Kind> kinds) {
  std::vector<std::string> names{"auto"};
  for (const Kind kind : kinds) {
    if (names.emplace_back(name_of(kind)) == typed) return kind;
  }
  if (typed != "auto") refuse("unknown {} '{}'.{}", what, typed, suggest(typed, names));
  return std::nullopt;
}

void open_gpu_if_usable(const BackendRequest& request, const Program& program, Backend& backend) {
  try {
    backend.device = open_cuda();
  } catch (const InputError& error) {
    backend.reason = error.what();
    return;
  }
  const std::string missing =
      missing_gpu_library(program, request.passes.fuse && request.executor != ExecutorKind::stepwise);
  backend.reason = missing.empty()
                       ? "a step is large enough to gain from the GPU"
                       : fmt::format("the {} is left idle, because {}", backend.device->description(), missing);
  if (!missing.empty()) backend.device.reset();
}

void open_or_assume_gpu(Backend& backend) {
  try {
    backend.device = open_cuda();
    backend.reason = backend.device->why_no_fusion();
  } catch (const InputError& error) {
    backend.reason = error.what();
  }
  backend.device_kind = DeviceKind::cuda;
  backend.assumes_gpu = !backend.reason.empty();
  if (backend.assumes_gpu) backend.device = open_cpu();
}

void open_device(const BackendRequest& request, const Program& program, Backend& backend) {
  const bool needs_cuda = request.executor == ExecutorKind::graph || request.executor == ExecutorKind::resident;
  if (needs_cuda && request.device == DeviceKind::cpu)
    refuse("the {} executor runs only on the device 'cuda'", name_of(*request.executor));

  if (needs_cuda || request.device == DeviceKind::cuda) {
    backend.device = open_cuda();
    backend.reason = "as asked";
  } else if (request.device == DeviceKind::cpu || request.executor == ExecutorKind::cpu) {
    backend.reason = "as asked";
  } else if (estimate_on_cpu(program) * request.members < least_microseconds_for_a_gpu) {
    backend.reason = "a step is too small to gain from a GPU";
  } else {
    open_gpu_if_usable(request, program, backend);
  }
  backend.device_kind = backend.device ? DeviceKind::cuda : DeviceKind::cpu;
  if (!backend.device) backend.device = open_cpu();
}

std::string why_not_resident(const BackendRequest& request, const Program& program, const Device& device) {
  if (!request.passes.fuse || !request.passes.keep_on_chip) return "it needs the passes fuse and keep_on_chip";
  const std::string obstacle = device.why_no_fusion();
  return obstacle.empty() ? resident::find_obstacle(program) : obstacle;
}

// For the step as the project has it, since what is observed must not change the executor, and so the rounding.
// Returns the microseconds of the faster.
double choose_on_gpu(const BackendRequest& request, const Program& program, const Model& model, Backend& backend) {
  backend.executor = ExecutorKind::graph;
  backend.why_not_resident = why_not_resident(request, program, *backend.device);
  if (!backend.why_not_resident.empty()) return 0;

  std::vector<bool> kept;
  for (const Block& block : model.blocks) kept.push_back(block.is_carried());
  Target target = backend.target(model.graph.precision);
  const double as_graph =
      estimate_on_gpu(*make_shared_plan(request.plans.get(), program, model.blocks, kept, request.passes, target));
  target.resident_threads = resident::threads_for(program);
  const auto plan = make_shared_plan(request.plans.get(), program, model.blocks, kept, request.passes, target);
  const std::int64_t waves = plan->residence->waves_on(target.chip);
  const double as_resident = estimate_on_gpu(*plan) * static_cast<double>(waves) / request.members;
  if (as_resident < as_graph) {
    backend.executor = ExecutorKind::resident;
  } else {
    backend.why_not_resident =
        fmt::format("a step would take about {:.0f} µs there, and {:.0f} µs on the whole GPU", as_resident, as_graph);
  }
  return std::min(as_graph, as_resident);
}

void choose_executor(const BackendRequest& request, const Program& program, const Model& model, Backend& backend) {
  if (request.executor) {
    backend.executor = *request.executor;
  } else if (backend.device_kind == DeviceKind::cuda) {
    const double on_gpu = choose_on_gpu(request, program, model, backend);
    if (!request.device && estimate_on_cpu(program) < on_gpu)
      backend = {.device = open_cpu(),
                 .passes = request.passes,
                 .reason = "a step has too little parallel work to gain from the GPU"};
  }
  if (backend.device_kind == DeviceKind::cuda && backend.executor == ExecutorKind::cpu)
    refuse("the cpu executor runs only on the device 'cpu'");
  if (backend.executor != ExecutorKind::resident) return;
  if (const std::string obstacle = why_not_resident(request, program, *backend.device); !obstacle.empty())
    refuse("the resident executor cannot run this project: {}", obstacle);
  backend.resident_threads = resident::threads_for(program);
}

}  // namespace

Target Backend::target(Precision precision) const {
  resident::Chip chip = assumes_gpu ? h100 : device->chip();
  chip.members = members;
  if (!passes.use_clusters) chip.largest_cluster = std::min(chip.largest_cluster, 1);
  return {precision, chip, resident_threads, device_kind == DeviceKind::cuda};
}

Convolvers Backend::convolvers() const {
  if (!passes.fuse || !passes.channels_last) return Convolvers::none;
  return passes.use_cudnn && device->has_cudnn() ? Convolvers::own_and_library : Convolvers::own;
}

Backend choose_backend(const BackendRequest& request, const Program& program, const Model& model) {
  Backend backend{.passes = request.passes, .members = request.members};
  request.may_assume_gpu ? open_or_assume_gpu(backend) : open_device(request, program, backend);
  choose_executor(request, program, model, backend);
  backend.plans = request.plans;

  if (backend.executor == ExecutorKind::stepwise) backend.passes.fuse = false;
  if (backend.executor != ExecutorKind::graph) backend.passes.overlap = false;
  if (const std::string obstacle = backend.passes.fuse ? backend.device->why_no_fusion() : ""; !obstacle.empty()) {
    backend.passes.fuse = false;
    backend.reason += "; nothing is fused, because " + obstacle;
  }
  return backend;
}

BackendRequest backend_named(const std::string& device, const std::string& executor) {
  using enum ExecutorKind;
  return {.device = kind_named("device", device, {DeviceKind::cpu, DeviceKind::cuda}),
          .executor = kind_named("executor", executor, {cpu, stepwise, graph, resident})};
}

const char* name_of(DeviceKind kind) { return kind == DeviceKind::cuda ? "cuda" : "cpu"; }

const char* name_of(ExecutorKind kind) {
  switch (kind) {
    case ExecutorKind::stepwise: return "stepwise";
    case ExecutorKind::graph: return "graph";
    case ExecutorKind::resident: return "resident";
    default: return "cpu";
  }
}

std::string describe(const Backend& backend) {
  const bool on_gpu = backend.device_kind == DeviceKind::cuda;
  return fmt::format("Device {}{}, executor {}: {}", name_of(backend.device_kind),
                     on_gpu ? " (" + backend.device->description() + ")" : "", name_of(backend.executor),
                     backend.reason);
}

}  // namespace ganglion
