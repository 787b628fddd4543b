#include "engine/runtime/assertions.hpp"

#include <fmt/format.h>

namespace ganglion {

std::optional<std::string> failure_of(const Model& model, NodeId id, Memory& memory) {
  const Assertion& assertion = model.nodes[id].io.assertion.value();
  const Array failures = memory.read(assertion.failed_run.id());
  std::int64_t run = 0;
  for (const std::int64_t each : failures.values<std::int64_t>()) {
    if (each > 0 && (run == 0 || each < run)) run = each;
  }
  if (run == 0) return std::nullopt;
  return fmt::format("'{}' failed in its run {}: {}", model.graph.nodes[id].address, run, assertion.message);
}

}  // namespace ganglion
