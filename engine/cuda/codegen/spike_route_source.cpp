#include "engine/cuda/codegen/spike_route_source.hpp"

#include <fmt/format.h>

#include <fmt/ranges.h>
#include <algorithm>
#include <bit>
#include <cmath>

namespace ganglion::cuda {
namespace {

std::string route_literal(const resident::SpikeRoute& route, const resident::Residence& residence,
                          const std::function<std::string(BlockId)>& in_memory) {
  const auto bits = [](float value) { return fmt::format("Bits{{{:#x}}}", std::bit_cast<std::uint32_t>(value)); };
  const auto in_shared = [](const char* type, int offset) {
    return fmt::format("reinterpret_cast<{}*>(shared + {})", type, offset / sizeof(float));
  };
  const auto in_scratch = [&](const char* type, std::int64_t offset) {
    return residence.has_scratch() ? fmt::format("reinterpret_cast<{}*>(scratch + {})", type, offset) : "nullptr";
  };
  const kernels::Ring& ring = route.ring;
  const kernels::SpikeHistory& history = route.history;
  std::vector<std::string> fields{
      fmt::format("{{{}, {}, {}, {}, {{{}, {}, {}}}}}", ring.slots, ring.batch, ring.units, ring.post_bits,
                  bits(ring.fixed.scale), bits(ring.fixed.fine_scale), bits(ring.fixed.largest_term)),
      fmt::format("{{1, {}, {}, {}, {}, {}}}", history.batch, history.neurons, history.first, history.end,
                  bits(history.largest_value)),
      fmt::format("{}, {}, {}, {}, {}, {}, {}", route.window, route.row_share, route.column_share, route.source_share,
                  route.most_letters, route.near_letters, route.ring_offset.has_value())};
  for (const BlockId block : {route.starts, route.targets, route.weights, route.coarse, route.fine, route.failed_run})
    fields.push_back(in_memory(block));
  fields.insert(fields.end(), {in_scratch("int2", residence.scratch_bytes + route.segments_offset),
                               in_scratch("SpikeLetter", route.far_offset),
                               in_shared("SpikeLetter", route.near_offset + static_cast<int>(sizeof(std::int64_t)) * 2),
                               in_shared("int", route.near_offset), in_shared("Long", route.ring_offset.value_or(0)),
                               "*" + in_memory(route.runs)});
  return fmt::format("{{{}}}", fmt::join(fields, ", "));
}

}  // namespace

void write_spike_routes(const resident::Residence& residence, Symbols& symbols,
                        const std::function<std::string(BlockId)>& in_memory, ResidentStorage& storage) {
  for (const resident::SpikeRoute& route : residence.routes) {
    const std::string name = storage.names[route.coarse] =
        symbols.add(Symbols::local, residence.blocks[route.coarse].address);
    const Accesses all{{route.coarse, true}, {route.bits, true}};
    storage.declarations.declare(fmt::format("SpikeRoute<{}, {}>", residence.thread_blocks, residence.threads), name,
                                 route_literal(route, residence, in_memory));
    storage.loads.call(name + ".open", {}, all);
    if (route.window > 1) storage.flushes.call(name + ".flush", {}, all);
    storage.shard_stores.call(name + ".close", {}, all);
  }
}

void write_delivery(Code& code, const resident::Residence& residence, const Command& command, const std::string& route,
                    int index, int count, Accesses accesses) {
  constexpr unsigned most_together = 8;
  constexpr double room_for_bursts = 4;
  const int all = residence.threads / kernels::warp_lanes;
  const int warps = std::max(1, all / static_cast<int>(std::bit_ceil<unsigned>(count)));
  // The loads that a lane has in flight cover a warp's share of the events, and at least one spike's.
  const resident::SpikeRoute& own = residence.routes[residence.route_number(command)];
  const double of_a_spike =
      static_cast<double>(residence.blocks[own.targets].size()) / (own.history.end - own.history.first);
  const double of_a_warp =
      std::max(of_a_spike, room_for_bursts * own.events * own.window / warps) / residence.thread_blocks;
  const unsigned together = std::bit_ceil(
      static_cast<unsigned>(std::clamp<double>(std::ceil(of_a_warp / kernels::warp_lanes), 1, most_together)));
  code.call(fmt::format("{}.advance<{}, {}>", route, warps, together), {std::to_string(index * warps % all)},
            std::move(accesses));
}

}  // namespace ganglion::cuda
