// The products of a resident kernel, which call the parts in kernels/core/resident_products.cuh.
#include <fmt/format.h>

#include <algorithm>

#include "engine/cuda/codegen/resident_jobs.hpp"

namespace ganglion::cuda {
namespace {

// For the slots of `tile` in the batch that starts at `first`. A branch for each slot would keep their work from
// overlapping, so a slot past the edge works on the last row or column, and only leaves out the accesses that are
// `guarded`.
void for_each_result(Code& code, int batch, const Code& statements, bool guarded) {
  if (statements.empty()) return;
  code.for_each({.counter = "e", .end = std::to_string(batch), .unroll = Loop::fully}, [&] {
    code.declare("const int", "slot", "first + e");
    code.if_divergent(guarded ? "S::may_have(slot) && tile.has(slot)" : "S::may_have(slot)", [&] {
      code.declare("const int", "row", "tile.row(slot)");
      code.declare("const int", "column", "tile.column(slot)");
      code.append(statements);
    });
  });
}

// The largest tile that still gives every warp one, in fragments down and across.
std::pair<int, int> tile_of(const Job& job) {
  constexpr int most_fragments = 8;
  const Command& command = job.commands.front();
  const int warps = job.threads / kernels::warp_lanes;
  int down = 1;
  int across = 1;
  while (ceil_div(command.rows, 16L * down) * ceil_div(command.columns, 8L * across) > warps &&
         down * across < most_fragments) {
    const bool widen = 16 * down >= command.rows || (8 * across < command.columns && across <= 2 * down);
    (widen ? across : down) *= 2;
  }
  return {down, across};
}

}  // namespace

void ResidentJobWriter::write_product(Code& code, const Job& job) const {
  const Command& command = job.commands.front();
  if (resident::method_of(command, job.threads) == resident::Method::fragments) return write_fragments(code, job);
  const MatrixProduct product = command.product();
  code.alias("S", thread_layout_type(resident::thread_layout_of(command, job.threads), is_seldom_run_));
  code.call(
      "multiply_result_by_result<S>",
      {matrix_operand(product, product.a), matrix_operand(product, product.b),
       fmt::format("Result<{}, {}>{{{}}}", pitch(product.result), !product.result.reads(), start(product.result))},
      accesses(command, job.threads));
}

void ResidentJobWriter::write_fragments(Code& code, const Job& job) const {
  constexpr int largest_batch = 16;
  const Command& command = job.commands.front();
  const MatrixProduct product = command.product();
  const auto [down, across] = tile_of(job);
  const int batch = std::min(4 * down * across, largest_batch);
  Operand result = product.result;
  result.reach = Reach::own;
  result.is_strided = false;
  HeldOperands registers(context_);
  Transfers transfers{batch};
  const std::string value = registers.hold(result, access(command, result, job.threads)) + "[e]";
  transfers.work.assign(value, result.reads() ? value + " + tile.sum(slot)" : "tile.sum(slot)");
  add_elements(code, job, registers, transfers);

  code.alias("S", fmt::format("Fragments<{}, {}, {}, {}, {}, {}, {}, {}, {}>", down, across, !product.transpose_b,
                              context_.precision != Precision::fp32, is_in_tile_, job.threads, is_seldom_run_,
                              matrix_operand_type(product, product.a, pitch(product.a)),
                              matrix_operand_type(product, product.b, pitch(product.b))));
  code.for_each({.counter = "turn", .end = "S::turns"}, [&] {
    code.if_divergent("S::has_tile(turn)", [&] {
      code.declare("S", "tile");
      code.call("tile.multiply", {"{" + start(product.a) + "}", "{" + start(product.b) + "}", "turn"},
                accesses(command, job.threads));
      code.for_each({.counter = "first", .end = "S::slots", .step = batch, .unroll = Loop::fully}, [&] {
        code.append(transfers.declarations);
        for (const Code* part : {&transfers.loads, &transfers.work, &transfers.stores})
          for_each_result(code, batch, *part, part != &transfers.work);
        code.if_uniform("is_last", [&] { for_each_result(code, batch, transfers.last_stores, true); });
      });
    });
  });
}

std::string ResidentJobWriter::matrix_operand(const MatrixProduct& product, const Operand& operand) const {
  return fmt::format("{}{{{}}}", matrix_operand_type(product, operand, pitch(operand)), start(operand));
}

}  // namespace ganglion::cuda
