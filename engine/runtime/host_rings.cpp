#include "engine/runtime/host_rings.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace ganglion {

HostRings::HostRings(const Model& model, Memory& memory, const Printer& print) : memory_(memory) {
  for (const NodeId id : model.running_order()) {
    for (const HostRing& ring : model.nodes[id].io.rings) {
      const std::int64_t done = count_of(ring);
      open_.push_back({model.graph.nodes[id].address, &ring, ring.open(done, print), done});
    }
  }
}

std::int64_t HostRings::count_of(const HostRing& ring) {
  return memory_.read(ring.count.id()).values<std::int64_t>()[0];
}

std::int64_t HostRings::prepare(std::int64_t steps) {
  for (const Open& each : open_) steps = std::min(steps, each.ring->ring.length(0) / each.ring->rows_of_a_step);
  for (Open& each : open_) {
    if (each.ring->direction == HostRing::Direction::source) steps = fill(each, steps);
  }
  return steps;
}

std::int64_t HostRings::fill(Open& source, std::int64_t steps) {
  const HostRing& ring = *source.ring;
  const std::int64_t capacity = ring.ring.length(0);
  const std::int64_t width = ring.ring.length(1);
  const std::int64_t taken = count_of(ring);
  for (const std::int64_t wanted = taken + steps * ring.rows_of_a_step; source.rows < wanted;) {
    const std::int64_t slot = source.rows % capacity;
    std::vector<float> values(std::min(wanted - source.rows, capacity - slot) * width);
    const std::int64_t got = source.stream(values);
    if (got == 0) break;
    memory_.write_part(ring.ring.id(), slot * width, std::span(values).first(got * width));
    source.rows += got;
  }
  const std::int64_t possible = (source.rows - taken) / ring.rows_of_a_step;
  if (possible == 0 && !ring.may_need_fewer) throw Halt(source.end_message());
  return std::clamp<std::int64_t>(possible, 1, steps);
}

void HostRings::drain() {
  for (Open& sink : open_) {
    const HostRing& ring = *sink.ring;
    if (ring.direction != HostRing::Direction::sink) continue;
    for (const std::int64_t given = count_of(ring); sink.rows < given;) {
      const std::int64_t slot = sink.rows % ring.ring.length(0);
      const std::int64_t rows = std::min(given - sink.rows, ring.ring.length(0) - slot);
      std::vector<float> values(rows * ring.ring.length(1));
      memory_.read_part(ring.ring.id(), slot * ring.ring.length(1), std::span(values));
      sink.stream(values);
      sink.rows += rows;
    }
  }
  // No Halt, since that step has run on a row that does not exist.
  for (const Open& source : open_) {
    if (source.ring->may_need_fewer && count_of(*source.ring) > source.rows)
      throw std::runtime_error(source.end_message());
  }
}

std::string HostRings::Open::end_message() const {
  return fmt::format("'{}' has come to its end after {} rows", node, rows);
}

}  // namespace ganglion
