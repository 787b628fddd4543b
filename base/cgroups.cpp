#include "base/cgroups.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace ganglion {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words split(std::istream&& stream, char separator) {
  Words parts;
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Words split(const std::string& text, char separator) { return split(std::istringstream(text), separator); }
Words lines_of(const fs::path& file) { return split(std::ifstream(file), '\n'); }

Words words_of(const fs::path& file) {
  std::ifstream stream(file);
  return {std::istream_iterator<std::string>(stream), {}};
}

// "max", -1 and a missing file all mean that there is no limit.
std::optional<std::int64_t> number_in(const fs::path& file, std::size_t word = 0) {
  const Words words = words_of(file);
  const std::optional<std::int64_t> number = word < words.size() ? parse_integer(words[word]) : std::nullopt;
  return number > 0 ? number : std::nullopt;
}

// Rounded down, since threads that spin would spend a fraction of a core and then all be stopped.
std::int64_t cores_of_quota(std::optional<std::int64_t> quota, std::optional<std::int64_t> period) {
  return quota && period ? std::max<std::int64_t>(*quota / *period, 1) : CgroupLimits::none;
}

// Of a list such as "0-3,8".
std::int64_t cores_of_set(const fs::path& file) {
  std::int64_t count = 0;
  for (const std::string& list : words_of(file)) {
    for (const std::string& range : split(list, ',')) {
      const Words ends = split(range, '-');
      if (!ends.empty()) count += parse_integer(ends.back()).value_or(0) - parse_integer(ends.front()).value_or(0) + 1;
    }
  }
  return count > 0 ? count : CgroupLimits::none;
}

void tighten(CgroupLimits& limits, const fs::path& group) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"})
    limits.memory_bytes = std::min(limits.memory_bytes, number_in(group / file).value_or(CgroupLimits::none));
  limits.cores =
      std::min({limits.cores, cores_of_quota(number_in(group / "cpu.max"), number_in(group / "cpu.max", 1)),
                cores_of_quota(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us")),
                cores_of_set(group / "cpuset.cpus.effective"), cores_of_set(group / "cpuset.effective_cpus")});
}

// mountinfo writes a space or a backslash as a backslash and three octal digits.
fs::path unescaped(std::string text) {
  for (std::size_t at = text.find('\\'); at != std::string::npos && at + 3 < text.size(); at = text.find('\\', at + 1))
    text.replace(at, 4, 1,
                 static_cast<char>((text[at + 1] - '0') * 64 + (text[at + 2] - '0') * 8 + text[at + 3] - '0'));
  return text;
}

struct Mount {
  fs::path top;  // the group that appears at `folder`, which in a container is the container's own
  fs::path folder;
};

// Version 2 has one hierarchy, which names no controller.
std::vector<Mount> mounts_of(const Words& controllers, const Words& mountinfo) {
  std::vector<Mount> mounts;
  for (const std::string& line : mountinfo) {
    const Words fields = split(line, ' ');
    const auto dash = std::ranges::find(fields, "-");  // then come the type, the source and the options
    if (dash - fields.begin() < 6 || fields.end() - dash < 4) continue;
    if (controllers.empty() ? dash[1] == "cgroup2"
                            : dash[1] == "cgroup" && std::ranges::count(split(dash[3], ','), controllers[0]) > 0)
      mounts.push_back({unescaped(fields[3]), unescaped(fields[4])});
  }
  return mounts;
}

}  // namespace

CgroupLimits read_cgroup_limits(const fs::path& root) {
  CgroupLimits limits;
  const Words mountinfo = lines_of(root / "proc/self/mountinfo");
  for (const std::string& line : lines_of(root / "proc/self/cgroup")) {
    const Words fields = split(line, ':');  // a number, the controllers and the group, which may hold colons itself
    if (fields.size() < 3) continue;
    const fs::path own = line.substr(fields[0].size() + fields[1].size() + 2);
    for (const Mount& mount : mounts_of(split(fields[1], ','), mountinfo)) {
      fs::path group = root / mount.folder.relative_path();
      tighten(limits, group);
      for (const fs::path& name : own.lexically_relative(mount.top)) {
        if (name == "." || name == "..") break;
        tighten(limits, group /= name);
      }
    }
  }
  return limits;
}

}  // namespace ganglion
