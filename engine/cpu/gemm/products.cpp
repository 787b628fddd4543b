#include "engine/cpu/gemm/products.hpp"

#include "engine/cpu/gemm/dot_products.hpp"
#include "engine/cpu/gemm/instruction_sets.hpp"
#include "engine/cpu/gemm/panel_products.hpp"
#include "engine/cpu/gemm/sparse_products.hpp"
#include "engine/cpu/gemm/sparsity.hpp"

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
struct ByPanels {
  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region region) {
    PanelProduct<Width, Across>::run(p, region);
  }
};

// For AVX-512, where a deep panel of four vectors would not stay in the first cache.
struct ByNarrowPanels {
  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region region) {
    PanelProduct<Width, Across / 2, 12>::run(p, region);
  }
};

struct ByPanelsOfBoth {
  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region region) {
    for (int top = region.first_row; top < region.end_row; top += most_packed_rows) {
      PanelProduct<Width, Across, 6, true>::run(
          p, {top, std::min(top + most_packed_rows, region.end_row), region.first_column, region.end_column});
    }
  }
};

// Eight sums, since fewer would wait for each other. B needs no packing, and the region is whole panels.
struct ByPanelsOfOneRow {
  static constexpr int across = 8;

  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region region) {
    PanelProduct<Width, across, 1>::run(p, region);
  }
};

template <bool Transposes>
struct ByNonZeros {
  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region region) {
    SparseProduct<Width, Transposes>::run(p, region);
  }
};

struct ByDots {
  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region region) {
    // Eight sums leave no slack for a late load, and twelve are what AVX2 has room for.
    if constexpr (Width == 8) {
      const int edge = region.first_column + (region.end_column - region.first_column) / 6 * 6;
      DotProduct<Width, 2, 6>::run(p, {region.first_row, region.end_row, region.first_column, edge});
      region.first_column = edge;
    }
    DotProduct<Width, Width / 4, 4>::run(p, region);
  }
};

struct ByDotsOfOneRow {
  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region region) {
    DotProduct<Width, 1, Width>::run(p, region);
  }
};

// Into C.
struct Packing {
  template <int Width, int Across>
  GANGLION_INLINE static void run(const Product& p, Region /*all*/) {
    constexpr int wide = Width * Across;
    for (int left = 0; left < p.columns; left += wide) {
      copy_panel<Width>(p, p.b + left * p.b_column, p.depth, std::min(wide, p.columns - left),
                        p.c + std::ptrdiff_t{left} * p.depth, wide);
    }
  }
};

void multiply_densely(const Product& p, Region region, Vectors vectors) {
  constexpr int crowded_stride = 256;  // values this far apart fall in a few sets of the cache
  const int columns = region.end_column - region.first_column;
  constexpr int uncached_depth = 2048;  // with such strides, A then comes from far away
  const bool is_slow_in_place =
      p.a_depth % crowded_stride == 0 || (p.a_depth > crowded_stride && p.depth >= uncached_depth);
  if (p.rows > 1 && p.a_row == 1 && is_slow_in_place && columns >= 12 * lanes_of(vectors))
    return with_vectors<ByPanelsOfBoth>(p, region, vectors);
  if (const int wide = ByPanelsOfOneRow::across * lanes_of(vectors);
      p.rows == 1 && p.b_column == 1 && columns >= wide) {
    const int edge = region.first_column + columns / wide * wide;
    with_vectors<ByPanelsOfOneRow>(p, Region{region.first_row, region.end_row, region.first_column, edge}, vectors);
    region.first_column = edge;
  }
#ifdef __x86_64__
  if (vectors == Vectors::avx512 && p.depth > deepest_slice / 2) return with_avx512<ByNarrowPanels>(p, region);
#endif
  with_vectors<ByPanels>(p, region, vectors);
}

void multiply_by_panels(const Product& product, Region region, Vectors vectors) {
  switch (find_sparse_operand(product, region, vectors)) {
    case SparseOperand::a: return with_vectors<ByNonZeros<false>>(product, region, vectors);
    case SparseOperand::b: return with_vectors<ByNonZeros<true>>(transposed(product), transposed(region), vectors);
    default: return multiply_densely(product, region, vectors);
  }
}

}  // namespace

Product::Product(const MatrixProduct& product, const float* a, const float* b, float* c)
    : Product({a, product.a.layout.axis(-2).stride, product.a.layout.axis(-1).stride},
              {b, product.b.layout.axis(-2).stride, product.b.layout.axis(-1).stride}, c,
              product.result.layout.axis(-2).stride, {product.rows, product.columns, product.depth},
              product.result.reads()) {}

Product::Product(MatrixView a, MatrixView b, float* c, std::ptrdiff_t c_row, ProductSize size, bool adds)
    : a(a.values),
      b(b.values),
      c(c),
      a_row(a.row),
      a_depth(a.column),
      b_column(b.column),
      b_depth(b.row),
      c_row(c_row),
      rows(size.rows),
      columns(size.columns),
      depth(size.depth),
      adds(adds) {}

void multiply(MatrixView a, MatrixView b, float* c, std::ptrdiff_t c_row, ProductSize size, bool adds) {
  static const Vectors vectors = widest_vectors();
  multiply(Product(a, b, c, c_row, size, adds), {0, size.rows, 0, size.columns}, vectors);
}

void pack_b(const Product& product, float* copy, Vectors vectors) {
  Product into_copy = product;
  into_copy.c = copy;
  with_vectors<Packing>(into_copy, Region{}, vectors);
}

void multiply(const Product& product, Region region, Vectors vectors) {
  constexpr int most_plain_work = 64;
  if (product.is_packed) return with_vectors<ByPanels>(product, region, vectors);
  if (std::int64_t{product.rows} * product.columns * product.depth <= most_plain_work)
    return multiply_plainly(product, region);
  // One column is one row of the transposed product.
  if (product.columns == 1 && product.rows > 1 && product.c_row == 1) {
    Product row = transposed(product);
    std::swap(row.rows, row.columns);
    return multiply(row, transposed(region), vectors);
  }
  // Summing a vector's lanes costs each result about what transposing this many values of B costs.
  constexpr int transposed_for_a_sum = 4;
  if (product.a_depth != 1 || product.b_depth != 1 || product.depth < lanes_of(vectors) ||
      product.depth <= transposed_for_a_sum * std::min(product.rows, 256))
    return multiply_by_panels(product, region, vectors);
  product.rows < 3 ? with_vectors<ByDotsOfOneRow>(product, region, vectors)
                   : with_vectors<ByDots>(product, region, vectors);
}

}  // namespace ganglion::cpu
