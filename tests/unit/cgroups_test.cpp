#include "base/cgroups.hpp"

#include <fstream>

#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

constexpr const char* version_2 = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

CgroupLimits limits_of(const std::map<std::string, std::string>& files) {
  const TemporaryFolder root;
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  return read_cgroup_limits(root / "");
}

TEST(Cgroups, ASlurmTaskHasTheLimitsOfItsJob) {
  const CgroupLimits limits = limits_of({{"proc/self/mountinfo", version_2},
                                         {"proc/self/cgroup", "0::/slurm/job_7/step_0/task_0\n"},
                                         {"sys/fs/cgroup/cpuset.cpus.effective", "0-127\n"},
                                         {"sys/fs/cgroup/slurm/memory.max", "64000000000\n"},
                                         {"sys/fs/cgroup/slurm/job_7/memory.max", "8000000000\n"},
                                         {"sys/fs/cgroup/slurm/job_7/cpuset.cpus.effective", "4-7,9,68-71\n"},
                                         {"sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max", "max\n"},
                                         {"sys/fs/cgroup/slurm/job_7/step_0/task_0/cpu.max", "max 100000\n"},
                                         {"sys/fs/cgroup/slurm/job_8/memory.max", "1000\n"}});
  EXPECT_EQ(limits.memory_bytes, 8'000'000'000);
  EXPECT_EQ(limits.cores, 9);
}

TEST(Cgroups, EachControllerOfVersion1HasItsOwnGroup) {
  const CgroupLimits limits =
      limits_of({{"proc/self/mountinfo",
                  "40 36 0:36 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
                  "41 36 0:37 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"},
                 {"proc/self/cgroup", "4:memory:/slurm/job_7/step_0\n2:cpu,cpuacct:/pods/a:b\n0::/\n"},
                 {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"},
                 {"sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "4000000000\n"},
                 {"sys/fs/cgroup/memory/pods/memory.limit_in_bytes", "1000\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/pods/a:b/cpu.cfs_quota_us", "175000\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/pods/a:b/cpu.cfs_period_us", "50000\n"}});
  EXPECT_EQ(limits.memory_bytes, 4'000'000'000);
  EXPECT_EQ(limits.cores, 3);
}

TEST(Cgroups, AContainerSeesItsOwnGroupAtTheTop) {
  const CgroupLimits limits =
      limits_of({{"proc/self/mountinfo", "30 24 0:26 /machine/a\\134x2db /sys/fs/cgroup ro - cgroup2 cgroup rw\n"},
                 {"proc/self/cgroup", "0::/machine/a\\x2db/service\n"},
                 {"sys/fs/cgroup/cpu.max", "20000 100000\n"},
                 {"sys/fs/cgroup/memory.max", "2000000000\n"},
                 {"sys/fs/cgroup/service/memory.max", "500000000\n"}});
  EXPECT_EQ(limits.memory_bytes, 500'000'000);
  EXPECT_EQ(limits.cores, 1);
}

TEST(Cgroups, WithoutThemNothingIsLimited) {
  for (const CgroupLimits& limits :
       {limits_of({}), limits_of({{"proc/self/mountinfo", version_2}, {"proc/self/cgroup", "0::/\n"}})}) {
    EXPECT_EQ(limits.memory_bytes, CgroupLimits::none);
    EXPECT_EQ(limits.cores, CgroupLimits::none);
  }
}

}  // namespace
}  // namespace ganglion::test
