#include "runner/commands/doctor.hpp"

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "engine/runtime/devices/device.hpp"
#include "engine/runtime/gpu_findings.hpp"

namespace ganglion::runner {

void doctor() {
  std::vector<Finding> findings = gpu_findings();
  findings.insert(findings.begin(),
                  {"CPU", true,
                   fmt::format("{}, {} of memory", open_cpu()->description(), bytes_text(limits::memory_bytes())), ""});
  fmt::print("ganglion {}\n", GANGLION_VERSION);
  for (const auto& [part, is_usable, detail, remedy] : findings) {
    fmt::print("{:<8}{:<9}{}\n", part, is_usable ? "found" : "missing", printable(detail));
    if (!is_usable) fmt::print("{:<17}{}\n", "", remedy);
  }
}

}  // namespace ganglion::runner
