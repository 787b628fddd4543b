// A recurrence whose rows are independent can run all its time steps in one kernel, if its one matrix fits in the
// registers of a cluster of thread blocks and a row's values fit in shared memory.
#include <algorithm>
#include <bit>

#include "engine/compiler/passes/passes.hpp"
#include "kernels/core/team.hpp"

namespace ganglion {
namespace {

constexpr int most_registers = 160;     // of a thread's 255, for the matrix
constexpr int most_row_floats = 9'000;  // with the padding, they stay within a kernel's 48 KB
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

bool blocks_fit(const Program& body, const Command& product) {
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

}  // namespace

std::optional<Cluster> find_cluster(const Command& command, int largest) {
  if (largest == 0 || !is_row_wise_time_loop(command)) return std::nullopt;
  const Program& body = command.repeat()->body;
  const auto is_product = [](const Command& each) { return each.is_product(); };
  if (std::ranges::count_if(body, is_product) != 1) return std::nullopt;
  const Command& product = *std::ranges::find_if(body, is_product);
  if (!blocks_fit(body, product)) return std::nullopt;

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
