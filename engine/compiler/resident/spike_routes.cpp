#include "engine/compiler/resident/spike_routes.hpp"

#include <algorithm>
#include <cstring>

#include "engine/compiler/resident/passes.hpp"
#include "engine/compiler/resident/rewriting.hpp"

namespace ganglion::resident {
namespace {

constexpr int letter_bytes = 16;

template <class Kernel>
BlockId block_of(const Command& command, const Kernel& kernel, const auto& field) {
  const auto position = reinterpret_cast<const std::byte*>(&field) - reinterpret_cast<const std::byte*>(&kernel);
  return std::ranges::find(command.operands, position, &Operand::position)->block;
}

// As long as the shortest delay, and as the letters of so many steps stay a few megabytes.
int window_of(const kernels::DeliverSpikes& kernel) {
  constexpr int longest = 32;  // a letter has five bits for the step
  constexpr int most_letters = 1 << 22;
  return std::clamp(most_letters / (kernel.history.batch * kernel.history.neurons), 1,
                    std::min(kernel.shortest_delay, longest));
}

SpikeRoute route_for(const Command& delivery) {
  const auto kernel = delivery.launch()->as<kernels::DeliverSpikes>();
  const auto block = [&](const auto& field) { return block_of(delivery, kernel, field); };
  return {.ring = kernel.ring,
          .history = kernel.history,
          .events = static_cast<double>(delivery.work()),
          .window = window_of(kernel),
          .bits = block(kernel.bits),
          .coarse = block(kernel.coarse),
          .fine = block(kernel.fine),
          .starts = block(kernel.starts),
          .targets = block(kernel.targets),
          .weights = block(kernel.weights)};
}

void set_shares(SpikeRoute& route, const Command& command, const Residence& residence) {
  const int blocks = residence.thread_blocks;
  const auto share = [&](int length, bool is_shared) {
    return static_cast<int>(ceil_div(length, is_shared ? blocks : 1));
  };
  const bool is_sharded = command.sharding.shards > 1;
  const int rows = share(command.rows, is_sharded && !command.sharding.by_columns);
  const int columns = share(command.columns, is_sharded && command.sharding.by_columns);
  if (spike_command_of(command) == SpikeCommand::take) {
    route.row_share = rows;
    route.column_share = columns;
    return;
  }
  constexpr int near_letters = 64;  // more spikes than these are a burst, which may take the slower way
  route.source_share = is_sharded || blocks == 1 ? 0 : share(rows * columns, true);
  route.most_letters = 1 + route.window * (route.source_share > 0 ? route.source_share : rows * columns);
  route.near_letters = residence.spans_grid ? 0 : std::min(route.most_letters, near_letters * (blocks == 1 ? 8 : 1));
}

}  // namespace

SpikeCommand spike_command_of(const Command& command) {
  const KernelInfo* kernel = command.launch() != nullptr ? command.launch()->kernel : nullptr;
  return kernel == &kernel_info<kernels::TakeArrivals>()    ? SpikeCommand::take
         : kernel == &kernel_info<kernels::MarkSpikes>()    ? SpikeCommand::post
         : kernel == &kernel_info<kernels::DeliverSpikes>() ? SpikeCommand::deliver
                                                            : SpikeCommand::none;
}

std::size_t Residence::route_number(const Command& command) const {
  const auto is_own = [&](const SpikeRoute& route) {
    return std::ranges::any_of(command.operands, [&](const Operand& operand) { return route.is_token(operand.block); });
  };
  return std::ranges::find_if(routes, is_own) - routes.begin();
}

void find_spike_routes(Draft& draft) {
  std::vector<SpikeRoute>& routes = draft.residence.routes;
  for_each_plain_command(draft.program, [&](const Command& command) {
    if (spike_command_of(command) == SpikeCommand::deliver) routes.push_back(route_for(command));
  });
  if (routes.empty()) return;
  rewrite_commands(draft.program, [&](Command command, Program& program) {
    const SpikeCommand kind = spike_command_of(command);
    if (kind == SpikeCommand::none) return program.push_back(std::move(command));
    SpikeRoute& route = routes.at(draft.residence.route_number(command));
    if (kind == SpikeCommand::post) {
      const auto kernel = command.launch()->as<kernels::MarkSpikes>();
      route.runs = block_of(command, kernel, kernel.runs);
      route.failed_run = block_of(command, kernel, kernel.failed_run);
    }
    std::erase_if(command.operands, [&](const Operand& operand) {
      return !route.is_token(operand.block) && !is_elementwise(command, operand);
    });
    // Every warp takes part.
    if (kind == SpikeCommand::deliver)
      std::tie(command.rows, command.columns) = std::pair(workers / kernels::warp_lanes, kernels::warp_lanes);
    program.push_back(std::move(command));
  });
}

int share_spike_routes(Draft& draft) {
  Residence& residence = draft.residence;
  for_each_plain_command(draft.program, [&](const Command& command) {
    const SpikeCommand kind = spike_command_of(command);
    if (kind == SpikeCommand::take || kind == SpikeCommand::post)
      set_shares(residence.routes[residence.route_number(command)], command, residence);
  });
  int bytes = 0;
  for (SpikeRoute& route : residence.routes) {
    route.near_offset = bytes;
    bytes += (2 * residence.thread_blocks * route.near_letters + 1) * letter_bytes;
  }
  return bytes;
}

void place_spike_routes(Residence& residence, int letters_bytes, int shared_bytes) {
  constexpr int alignment = 128;
  const auto aligned = [](std::int64_t bytes) { return ceil_div(bytes, alignment) * alignment; };
  const int first = residence.shared_bytes;
  residence.shared_bytes += letters_bytes;
  for (SpikeRoute& route : residence.routes) {
    route.near_offset += first;
    const std::int64_t ring = aligned(std::int64_t{route.ring.slots} * route.row_share * route.column_share * 8);
    if (residence.shared_bytes + ring <= shared_bytes)
      route.ring_offset = std::exchange(residence.shared_bytes, residence.shared_bytes + static_cast<int>(ring));
    route.far_offset = residence.scratch_bytes;
    if (route.most_letters > route.near_letters)
      residence.scratch_bytes += aligned(std::int64_t{2} * residence.thread_blocks * route.most_letters * letter_bytes);
    route.segments_offset = residence.lasting_bytes;
    if (route.column_share < route.ring.units)
      residence.lasting_bytes += aligned(std::int64_t{residence.thread_blocks} * (route.history.neurons + 1) * 8);
  }
}

}  // namespace ganglion::resident
