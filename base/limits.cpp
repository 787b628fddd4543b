#include "base/limits.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/cgroups.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ganglion::limits {

std::size_t memory_bytes() {
  static const std::size_t bytes =
      std::min(std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE), read_cgroup_limits().memory_bytes);
  return bytes;
}

void require_memory(std::size_t bytes, const std::string& what) {
  if (bytes > memory_bytes())
    refuse("{} would take {} of memory, and this machine has {}", what, bytes_text(bytes), bytes_text(memory_bytes()));
}

}  // namespace ganglion::limits
