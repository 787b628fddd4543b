#include "engine/cpu/products.hpp"

#include "engine/cpu/dot_products.hpp"
#include "engine/cpu/panel_products.hpp"

namespace ganglion::cpu {
namespace {

void multiply_plainly(const Product& p, Region region) {
  for (int row = region.first_row; row < region.end_row; ++row) {
    for (int column = region.first_column; column < region.end_column; ++column) {
      float total = 0;
      for (int k = 0; k < p.depth; ++k)
        total += p.a[row * p.a_row + k * p.a_depth] * p.b[column * p.b_column + k * p.b_depth];
      float& result = p.c[row * p.c_row + column];
      result = p.adds ? result + total : total;
    }
  }
}

// `Across` vectors of six rows, and those of B, fill the registers.
template <int Width, int Across>
GANGLION_INLINE void multiply_in_vectors(const Product& p, Region region) {
  // Summing a vector's lanes costs each result about what turning three values of B costs.
  const bool by_dots = p.a_depth == 1 && p.b_depth == 1 && p.depth >= Width && p.depth > 3 * std::min(p.rows, 256);
  if (!by_dots) return PanelProduct<Width, Across>::run(p, region);
  if (p.rows < 3 || Width < 8) return DotProduct<Width, 1, std::min(Width, 8)>::run(p, region);
  DotProduct<Width, Width / 4, 4>::run(p, region);
}

[[gnu::flatten]] void multiply_baseline(const Product& p, Region region) { multiply_in_vectors<4, 2>(p, region); }

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2,fma")]] void multiply_avx2(const Product& p, Region region) {
  multiply_in_vectors<8, 2>(p, region);
}

[[gnu::flatten, gnu::target("avx512f,avx512dq,avx512bw,avx512vl,fma")]] void multiply_avx512(const Product& p,
                                                                                             Region region) {
  multiply_in_vectors<16, 4>(p, region);
}
#endif

}  // namespace

Product::Product(const Command& command, const float* a, const float* b, float* c)
    : a(a),
      b(b),
      c(c),
      a_row(command.gemm()->transpose_a ? 1 : command.operands[0].stride),
      a_depth(command.gemm()->transpose_a ? command.operands[0].stride : 1),
      b_column(command.gemm()->transpose_b ? command.operands[1].stride : 1),
      b_depth(command.gemm()->transpose_b ? 1 : command.operands[1].stride),
      c_row(command.operands[2].stride),
      rows(command.rows),
      columns(command.columns),
      depth(command.gemm()->depth),
      adds(command.operands[2].reads()) {}

void multiply(const Product& product, Region region, [[maybe_unused]] Vectors vectors) {
  constexpr int most_plain_work = 64;
  if (std::int64_t{product.rows} * product.columns * product.depth <= most_plain_work)
    return multiply_plainly(product, region);
#ifdef __x86_64__
  if (vectors == Vectors::avx512) return multiply_avx512(product, region);
  if (vectors == Vectors::avx2) return multiply_avx2(product, region);
#endif
  multiply_baseline(product, region);
}

}  // namespace ganglion::cpu
