#include "engine/runtime/devices/thread_count.hpp"

#include <omp.h>

#include <algorithm>
#include <thread>

#include "base/cgroups.hpp"
#include "engine/project/data_paths.hpp"
#include "engine/runtime/devices/device.hpp"

namespace ganglion {
namespace {

RankPlace& own_place() {
  static RankPlace place;
  return place;
}

}  // namespace

void take_share_of_host(RankPlace on_host) { own_place() = on_host; }

RankPlace place_on_host() { return own_place(); }

int own_cores() {
  const int allowed = omp_get_max_threads();  // which heeds the cores that the process is bound to
  if (!environment_variable("OMP_NUM_THREADS").empty()) return allowed;
  const auto cores = std::min<std::int64_t>(std::thread::hardware_concurrency(), read_cgroup_limits().cores);
  return std::clamp(static_cast<int>(cores) / own_place().count, 1, allowed);
}

}  // namespace ganglion
