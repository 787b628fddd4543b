#include "engine/cpu/gemm/packed_operands.hpp"

#include <cmath>
#include <random>

#include "engine/cpu/gemm/sparsity.hpp"
#include "kernels/core/short_row.hpp"
#include "tests/support/support.hpp"

namespace ganglion::test {
namespace {

bool are_same(const std::vector<float>& first, const std::vector<float>& second) {
  return std::ranges::equal(first, second, [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

// `crowded` has a transposed A whose rows lie a multiple of 256 values apart.
enum class Kind { small, sparse, crowded, one_row };

// Whole numbers make every sum exact, and NaN around the factors shows a read past their edges.
void check_product(std::mt19937& random, cpu::Vectors vectors, Kind kind) {
  const bool is_sparse = kind == Kind::sparse;
  const bool is_large = is_sparse || kind == Kind::crowded;
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  const auto length = [&](int most) { return 1 + below(below(2) == 0 ? 20 : most); };
  const int depth = length(below(4) == 0 && !is_large ? 2200 : 300);
  const bool transpose_a = below(3) == 0 || kind == Kind::crowded;
  const bool transpose_b = below(2) == 0;
  const int result_rows = kind == Kind::one_row ? 1 : is_large ? 32 + below(280) : length(40);
  const int result_columns = kind == Kind::small ? length(150) : 32 + below(280);
  std::vector<std::vector<float>> blocks;
  const auto add_matrix = [&](int height, int width, bool is_transposed, Access access) {
    const int rows = is_transposed ? width : height;
    const int columns = is_transposed ? height : width;
    const int stride = kind == Kind::crowded ? 512 : columns + below(2) * below(600);
    std::vector<float>& values = blocks.emplace_back((rows - 1) * stride + columns, NAN);
    const int zeros_in_ten = is_sparse ? below(11) : 0;
    for (int i = 0; i < rows * columns && access != Access::write; ++i)
      values[i / columns * stride + i % columns] = below(10) < zeros_in_ten ? 0 : static_cast<float>(below(9) - 4);
    return Operand{.access = access, .layout = StridedLayout::matrix(height, width, stride, is_transposed)};
  };
  const Operand a = add_matrix(result_rows, depth, transpose_a, Access::read);
  const Operand b = add_matrix(depth, result_columns, transpose_b, Access::read);
  const Operand result = add_matrix(result_rows, result_columns, false, below(2) == 0 ? Access::add : Access::write);

  cpu::Product p({a, b, result}, blocks[0].data(), blocks[1].data(), blocks[2].data());
  Region region{below(is_large ? 20 : p.rows), p.rows, below(2) * below(p.columns), p.columns};
  region.end_row -= below(2) * below(region.end_row - region.first_row) / 2;
  region.end_column -= below(2) * below(region.end_column - region.first_column) / 2;
  std::vector<float> expected = blocks[2];
  for (int row = region.first_row; row < region.end_row; ++row) {
    for (int column = region.first_column; column < region.end_column; ++column) {
      float& total = expected[row * p.c_row + column];
      if (!p.adds) total = 0;
      for (int k = 0; k < p.depth; ++k)
        total += p.a[row * p.a_row + k * p.a_depth] * p.b[column * p.b_column + k * p.b_depth];
    }
  }
  cpu::PackedOperands packed;
  if (below(4) == 0 && region.first_column % cpu::packed_columns == 0) packed.serve(p).refresh(vectors);
  multiply(p, region, vectors);
  EXPECT_TRUE(are_same(blocks[2], expected))
      << p.rows << " x " << p.columns << " x " << p.depth << " with vectors " << static_cast<int>(vectors);
}

TEST(Products, AreExactAtEverySizeWithEveryKindOfVector) {
  std::mt19937 random(1);
  for (const cpu::Vectors vectors : {cpu::Vectors::baseline, cpu::Vectors::avx2, cpu::Vectors::avx512}) {
    if (vectors > cpu::widest_vectors()) break;
    for (const auto& [kind, trials] :
         {std::pair{Kind::small, 500}, {Kind::sparse, 100}, {Kind::crowded, 60}, {Kind::one_row, 100}}) {
      for (int trial = 0; trial < trials; ++trial) check_product(random, vectors, kind);
    }
  }
}

// A single row is too little to gain from zeros, so there they are multiplied.
TEST(Products, SkippingZerosChangesNoBit) {
  constexpr int side = 131;
  constexpr int depth = 300;
  std::mt19937 random(2);
  std::normal_distribution<float> normal;
  for (const cpu::Vectors vectors : {cpu::Vectors::baseline, cpu::Vectors::avx2, cpu::Vectors::avx512}) {
    for (int variant = 0; variant < 4 && vectors <= cpu::widest_vectors(); ++variant) {
      std::array<std::vector<float>, 2> factors;
      for (int i = 0; i < 2 * side * depth; ++i) {
        const float value = normal(random);
        factors.at(i % 2).push_back(i % 2 == variant % 2 && value < 0.5F ? 0 : value);
      }
      factors.at(1 - variant % 2)[777] = INFINITY;
      const bool transpose_a = variant >= 2;
      const Operand a{.layout = StridedLayout::matrix(side, depth, transpose_a ? side : depth, transpose_a)};
      const Operand b{.layout = StridedLayout::dense({depth, side})};
      const Operand result{.access = Access::add, .layout = StridedLayout::dense({side, side})};
      std::vector<float> whole(std::size_t{side} * side, 0.1F);
      std::vector<float> by_rows = whole;
      multiply(cpu::Product({a, b, result}, factors[0].data(), factors[1].data(), whole.data()), {0, side, 0, side},
               vectors);
      const cpu::Product product({a, b, result}, factors[0].data(), factors[1].data(), by_rows.data());
      for (int row = 0; row < side; ++row) multiply(product, {row, row + 1, 0, side}, vectors);
      EXPECT_EQ(find_sparse_operand(product, {0, side, 0, side}, vectors),
                variant % 2 == 0 ? cpu::SparseOperand::a : cpu::SparseOperand::b);
      EXPECT_TRUE(are_same(whole, by_rows)) << variant << " with vectors " << static_cast<int>(vectors);
    }
  }
}

TEST(ShortRows, ChangeEachValueOnceAndNoOther) {
  for (int width = 1; width < 120; ++width) {
    std::vector<float> values(width + 2, 1);
    float* row = &values[1];
    const bool is_short = kernels::as_short_row(width, [&](auto shape) {
      shape.assign(row, [&](std::int64_t k) { return 2 * row[k] + static_cast<float>(k); });
    });
    EXPECT_EQ(is_short, width >= 8 && width < 104);
    for (int k = -1; k <= width; ++k) EXPECT_EQ(row[k], is_short && k >= 0 && k < width ? 2 + k : 1) << width;
  }
}

}  // namespace
}  // namespace ganglion::test
