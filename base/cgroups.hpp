// What Linux's control groups allow this process, as containers, systemd and Slurm set them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>

namespace ganglion {

struct CgroupLimits {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();

  std::int64_t memory_bytes = none;
  std::int64_t cores = none;  // whole ones, of a CPU quota or a cpuset, and at least one
};

// The tightest limits of the process's own groups and all above them, in versions 1 and 2. `root` holds proc and sys.
CgroupLimits read_cgroup_limits(const std::filesystem::path& root = "/");

}  // namespace ganglion
