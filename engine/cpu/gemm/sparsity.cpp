#include "engine/cpu/gemm/sparsity.hpp"

#include <algorithm>
#include <cstdint>

namespace ganglion::cpu {
namespace {

// Only zeros in an operand are skipped. Computing only the deltas that a ReLU lets through would save a few percent of
// a step, but makes the product take half as long again when all units are active (Zen 3).
constexpr int least_rows = 32;
constexpr int samples = 32;
constexpr int least_zeros = 12;         // among the samples, for the skipping to pay
constexpr int cost_of_transposing = 1;  // in the same unit

// A smaller region does not win back the packing, and a narrower one waits for its own sums.
bool is_large_enough(const Product& p, std::int64_t rows, int columns, Vectors vectors) {
  return rows >= least_rows && p.depth >= 32 && columns >= std::max(64, 6 * lanes_of(vectors)) &&
         rows * columns >= 4096;
}

int useful_zeros_of_a(const Product& p, Region region, Vectors vectors) {
  const std::int64_t rows = region.end_row - region.first_row;
  if (!is_large_enough(p, rows, region.end_column - region.first_column, vectors)) return 0;
  int zeros = 0;
  // Irrational steps, since even ones would find only the zero state at the start of each sequence.
  for (std::uint32_t i = 1; i <= samples; ++i) {
    const std::int64_t down = i * 0xC13FA9A9U;
    const std::int64_t along = i * 0x91E10DA5U;
    zeros +=
        p.a[(region.first_row + (rows * down >> 32U)) * p.a_row + (p.depth * along >> 32U) * p.a_depth] == 0 ? 1 : 0;
  }
  return zeros;
}

}  // namespace

Product transposed(Product product) {
  std::swap(product.a, product.b);
  std::swap(product.a_row, product.b_column);
  std::swap(product.a_depth, product.b_depth);
  return product;
}

Region transposed(Region region) { return {region.first_column, region.end_column, region.first_row, region.end_row}; }

SparseOperand find_sparse_operand(const Product& product, Region region, Vectors vectors) {
  if (region.end_row - region.first_row < least_rows) return SparseOperand::neither;  // at no cost to the tiny ones
  const int in_a = useful_zeros_of_a(product, region, vectors);
  const int in_b = useful_zeros_of_a(transposed(product), transposed(region), vectors) - cost_of_transposing;
  if (std::max(in_a, in_b) < least_zeros) return SparseOperand::neither;
  return in_a >= in_b ? SparseOperand::a : SparseOperand::b;
}

}  // namespace ganglion::cpu
