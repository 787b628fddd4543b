// A recurrence whose rows are independent can run all its time steps in one kernel, if its one matrix fits in the
// registers of some thread blocks and a row's values fit in shared memory. Those blocks serve one row, or a group of
// rows.
#include <algorithm>
#include <bit>

#include "engine/compiler/passes/passes.hpp"
#include "kernels/core/team.hpp"

namespace ganglion {
namespace {

constexpr int most_registers = 160;  // of a thread's 255, for the matrix
constexpr int most_fetched_floats = 24 * kernels::block_threads;
constexpr int most_thread_blocks = 2048;  // each loads its share of the matrix, which a larger batch should share

struct BodyUses {
  std::map<BlockId, Operand> first;
  std::set<BlockId> read;
  std::set<BlockId> written;
};

bool stays_in_its_row(const Command& command, int rows) {
  if (command.rows != rows || (command.launch() == nullptr && !command.is_product())) return false;
  if (command.is_product()) {
    const MatrixProduct product = command.product();
    return product.a.reach == Reach::own && !product.b.timed && product.result.replaces_block();
  }
  return std::ranges::none_of(command.operands, [](const Operand& operand) {
    return operand.reach == Reach::anywhere ||
           (operand.reach == Reach::single && (operand.offset() != 0 || operand.timed));
  });
}

bool blocks_fit(const Program& body, const Command& product, std::int64_t most_row_floats) {
  BodyUses uses;
  for (const Command& command : body) {
    for (const Operand& operand : command.operands) {
      const Operand& first = uses.first.try_emplace(operand.block, operand).first->second;
      if (first.reach != operand.reach || first.timed != operand.timed) return false;
      if (operand.reads()) uses.read.insert(operand.block);
      if (operand.writes()) uses.written.insert(operand.block);
    }
  }
  int row_floats = product.columns;
  int fetched_floats = 0;
  for (const auto& [block, operand] : uses.first) {
    if (operand.timed && uses.read.contains(block) && uses.written.contains(block)) return false;
    if (operand.reach == Reach::anywhere || (operand.timed && !uses.read.contains(block))) continue;
    if (operand.type != ElementType::f32) return false;
    row_floats += operand.width;
    if (operand.timed) fetched_floats += operand.width;
  }
  return uses.first.at(product.product().result.block).replaces_block() && row_floats <= most_row_floats &&
         fetched_floats <= most_fetched_floats;
}

bool is_row_wise_time_loop(const Command& command) {
  if (command.repeat() == nullptr || command.repeat()->shifts.empty()) return false;
  const Program& body = command.repeat()->body;
  const auto is_timed = [&](const auto& shift) {
    return std::ranges::any_of(body, [&](const Command& each) {
      return std::ranges::any_of(each.operands,
                                 [&](const Operand& operand) { return operand.block == shift.first && operand.timed; });
    });
  };
  return std::ranges::all_of(body, [&](const Command& each) { return stays_in_its_row(each, body.front().rows); }) &&
         std::ranges::all_of(command.repeat()->shifts, is_timed);
}

// Null unless it is such a loop with one product.
const Command* product_of_loop(const Command& command) {
  if (!is_row_wise_time_loop(command)) return nullptr;
  const Program& body = command.repeat()->body;
  if (std::ranges::count_if(body, &Command::is_product) != 1) return nullptr;
  return &*std::ranges::find_if(body, &Command::is_product);
}

// With at most this many thread blocks for a group. It takes the pieces with which the fewest words travel.
std::optional<RowGroups> cut_matrix(const Command& product, int eights, int most_blocks, bool is_in_cluster) {
  constexpr int most_weights = 144;    // in a thread's registers
  constexpr int most_letters = 16384;  // that the owner of a row waits for at once
  const int depth = product.product().depth;
  const int owners = std::min(8 * eights, product.rows);
  std::optional<RowGroups> best;
  std::int64_t fewest_words = 0;
  for (int down = 1; down <= 4 && owners <= most_blocks; ++down) {
    const std::int64_t spans = ceil_div(product.columns, 128L * down);
    for (std::int64_t most_slices = 1; most_slices * spans <= most_blocks; ++most_slices) {
      const std::int64_t piece = 16 * ceil_div(depth, 16 * most_slices);
      const std::int64_t slices = ceil_div(depth, piece);
      const std::int64_t letters = slices * 1024 * ceil_div(product.columns, 1024);
      const std::int64_t words = slices * product.columns + 8L * eights * (piece * (1 + down) + 128L * down);
      if (down * piece / 2 > most_weights || letters > most_letters || (best && words >= fewest_words)) continue;
      fewest_words = words;
      best = RowGroups{is_in_cluster ? most_blocks : std::max(owners, static_cast<int>(spans * slices)),
                       eights,
                       down,
                       static_cast<int>(piece),
                       static_cast<int>(slices),
                       is_in_cluster};
    }
  }
  return best;
}

}  // namespace

std::optional<RowGroups> find_row_groups(const Command& command, const resident::Chip& chip) {
  const Command* product = chip.multiprocessors > 0 && chip.has_tensor_cores ? product_of_loop(command) : nullptr;
  if (product == nullptr) return std::nullopt;
  std::optional<RowGroups> groups;
  if (chip.largest_cluster == 8) groups = cut_matrix(*product, 1, chip.largest_cluster, true);
  // Without clusters all thread blocks must run at once. Taller groups send so much that a launch for each time step
  // wins.
  for (int eights = 1; !groups && eights <= 4; eights *= 2)
    groups = cut_matrix(*product, eights, static_cast<int>(chip.multiprocessors / ceil_div(product->rows, 8L * eights)),
                        false);
  if (!groups) return std::nullopt;
  const std::int64_t factors = groups->height() * (groups->depth + 32L);
  const std::int64_t mail =
      groups->is_in_cluster ? factors + groups->slices * (product->columns + 128L * groups->down) : 0;
  const std::int64_t room = chip.shared_bytes / std::int64_t{sizeof(float)} - factors - mail - groups->depth - 512;
  return blocks_fit(*command.body(), *product, room) ? groups : std::nullopt;
}

std::optional<Cluster> find_cluster(const Command& command, int largest) {
  constexpr int most_row_floats = 9'000;  // with the padding, they stay within a kernel's 48 KB
  const Command* found = largest > 0 ? product_of_loop(command) : nullptr;
  if (found == nullptr || !blocks_fit(*command.body(), *found, most_row_floats)) return std::nullopt;
  const Command& product = *found;

  // About 16 terms for each lane. The cluster grows until a thread has one round of four results.
  const int depth = product.product().depth;
  Cluster cluster{1, 0,
                  static_cast<int>(
                      std::min<std::uint64_t>(std::bit_ceil<std::uint64_t>(ceil_div(depth, 16)), kernels::warp_lanes))};
  const int columns_of_a_round = 4 * kernels::block_threads / cluster.lanes;
  while (cluster.blocks < largest && ceil_div(product.columns, cluster.blocks) > columns_of_a_round)
    cluster.blocks *= 2;
  cluster.share = static_cast<int>(4 * ceil_div(product.columns, 4L * cluster.blocks));
  const std::int64_t registers = ceil_div(cluster.share, columns_of_a_round) * 16 * ceil_div(depth, 4L * cluster.lanes);
  if (registers > most_registers || std::int64_t{product.rows} * cluster.blocks > most_thread_blocks)
    return std::nullopt;
  return cluster;
}

}  // namespace ganglion
