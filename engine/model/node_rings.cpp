#include "engine/model/node_rings.hpp"

#include <algorithm>

#include "engine/ir/commands.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion {
namespace {

HostRing add_ring(NodeBuilder& builder, HostRing::Direction direction, int width, decltype(HostRing::open) open) {
  constexpr std::int64_t enough_values = 1 << 20;
  constexpr std::int64_t enough_rows = 1 << 14;
  const std::int64_t runs = builder.runs_of_a_step();
  const std::int64_t capacity = std::max(runs, std::min(enough_rows, enough_values / width));
  builder.built().io.rings.push_back({direction, builder.add_block("ring", Role::scratch, {capacity, width}),
                                      builder.add_counter("rows"), runs, builder.may_be_skipped(), std::move(open)});
  return builder.built().io.rings.back();
}

}  // namespace

void add_host_source(NodeBuilder& builder, const std::string& task, const BlockRef& output,
                     decltype(HostRing::open) open) {
  const HostRing ring = add_ring(builder, HostRing::Direction::source, output.size(), std::move(open));
  builder.add_task(task, Stage::forward, [ring, output](Commands& commands) {
    if (commands.mode() == Mode::evaluation) return;
    commands.launch(
        kernels::Play{.ring = ring.ring, .output = output, .played = ring.count, .capacity = ring.ring.length(0)}, 1,
        output.size());
  });
}

void add_host_sink(NodeBuilder& builder, const std::string& task, const BlockRef& input,
                   decltype(HostRing::open) open) {
  const HostRing ring = add_ring(builder, HostRing::Direction::sink, input.size(), std::move(open));
  builder.add_task(task, Stage::forward, [ring, input](Commands& commands) {
    if (commands.mode() == Mode::evaluation) return;
    commands.launch(
        kernels::Record{.input = input, .ring = ring.ring, .recorded = ring.count, .capacity = ring.ring.length(0)}, 1,
        input.size());
  });
}

}  // namespace ganglion
