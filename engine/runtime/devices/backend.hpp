// Chooses where and how a model runs, by rule, so that the choice is the same every time.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/compiler/plan_cache.hpp"
#include "engine/model/model.hpp"
#include "engine/runtime/devices/device.hpp"

namespace ganglion {

// What is left empty is chosen.
struct BackendRequest {
  std::optional<DeviceKind> device;
  std::optional<ExecutorKind> executor;
  Passes passes;
  int members = 1;                   // of the population that it will run in
  bool may_assume_gpu = false;       // where there is none, for a simulation that is only planned and must never step
  std::shared_ptr<PlanCache> plans;  // that its members share, if any
};

struct Backend {
  std::unique_ptr<Device> device;
  DeviceKind device_kind = DeviceKind::cpu;
  ExecutorKind executor = ExecutorKind::cpu;
  Passes passes;
  std::string reason;
  std::string why_not_resident;  // where that was weighed
  int resident_threads = 0;
  int members = 1;
  bool assumes_gpu = false;  // it plans for an H100 without cuDNN, while `device` is the CPU
  std::shared_ptr<PlanCache> plans;

  Target target(Precision precision) const;
  Convolvers convolvers() const;  // for a plan that is not resident
};

// Throws an InputError if what was named cannot be had.
Backend choose_backend(const BackendRequest& request, const Program& program, const Model& model);

// Each is "auto" or a name as below. Throws an InputError.
BackendRequest backend_named(const std::string& device, const std::string& executor);

const char* name_of(DeviceKind kind);
const char* name_of(ExecutorKind kind);

// Such as "Device cuda (NVIDIA H100), executor graph: as asked".
std::string describe(const Backend& backend);

}  // namespace ganglion
