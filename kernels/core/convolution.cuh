// Convolutions of images with their channels last, as products whose patches never exist in memory. Narrow layers use
// a loaded value only a few times, so operands go straight to registers, and the first cache serves the overlap of
// neighbouring patches.
#pragma once

#include "kernels/core/bands.cuh"
#include "kernels/core/grid.hpp"
#include "kernels/core/tiles.cuh"

namespace ganglion::kernels {

// A line for each pixel of the result. It holds the channels under each tap, padded to whole quads. Going `Back`, the
// source is the maps, and the result is the images.
template <class T, int Lines, int Channels, int Taps, bool Back>
struct Patches {
  static constexpr int lines = Lines;
  static constexpr int channels = Channels;
  static constexpr int taps = Taps;
  static constexpr int pitch = ceil_div(Channels, 4) * 4;
  static constexpr int depth = Taps * pitch;

  const T* source;
  Window window;

  struct Pixel {
    const T* channels;
    bool is_there;
  };

  GANGLION_INLINE static int length(Slide slide) { return Back ? slide.places : slide.length; }

  // It lies outside if there is none.
  GANGLION_INLINE static int under(Slide slide, int own, int tap) {
    if (!Back) return slide.pixel(own, tap);
    const int start = own + slide.padding - tap * slide.dilation;
    if (slide.stride == 1) return start;
    return start >= 0 && Word(start) % Word(slide.stride) == 0 ? static_cast<int>(Word(start) / Word(slide.stride))
                                                               : -1;
  }

  GANGLION_INLINE Pixel pixel(Word line, Word tap) const {
    const Word width = Back ? window.x.length : window.x.places;
    const Word height = Back ? window.y.length : window.y.places;
    const int y = under(window.y, line / width % height, tap / Word(window.x.size));
    const int x = under(window.x, line % width, tap % Word(window.x.size));
    const int image = line / (width * height);
    return {source + ((image * length(window.y) + y) * length(window.x) + x) * Channels,
            line < Lines && tap < Taps && Word(y) < Word(length(window.y)) && Word(x) < Word(length(window.x))};
  }

  GANGLION_INLINE float4 four(int line, int k) const {
    const Pixel at = pixel(line, Word(k) / pitch);
    return quad_of<Channels>(at.channels, Word(k) % pitch, at.is_there);
  }
};

// One pass of a MatrixTile's results, which are in shared memory. It may be narrower than the band's tile.
template <class Product, class Tile>
GANGLION_INLINE void add_product(float (&values)[4], int pass, const float* shared) {
  const float* line = shared + Tile::line(pass) * Product::pitch;
  float4 total{};
#pragma unroll
  for (int split = 0; split < Product::splits; ++split, line += Product::rows * Product::pitch) {
    const auto at = [&](int slot) { return Tile::place(slot) < Product::columns ? line[Tile::place(slot)] : 0.0F; };
    const float4 part = !Tile::has_quads                    ? float4{at(0), at(1), at(2), at(3)}
                        : Tile::place(0) < Product::columns ? load_quad(line + Tile::place(0))
                                                            : float4{};
    total = {total.x + part.x, total.y + part.y, total.z + part.z, total.w + part.w};
  }
  values[0] += total.x;
  values[1] += total.y;
  values[2] += total.z;
  values[3] += total.w;
}

// Each channel has a filter of its own. The weights are [taps, channels].
template <class Tile, class Source>
GANGLION_INLINE void add_depthwise(float (&values)[4], Tile tile, int pass, Source patches, const float* weights) {
  float total[4] = {};
#pragma unroll(Source::taps <= 9 ? 9 : 5)
  for (int tap = 0; tap < Source::taps; ++tap) {
    const auto [channels, is_there] = patches.pixel(tile.row(pass), tap);
    float pixel[4];
    float weight[4];
    tile.template load<1, Tile::has_quads>(pixel, channels, is_there);
    tile.template load<1, Tile::has_quads>(weight, weights + tap * Source::channels, true);
#pragma unroll
    for (int slot = 0; slot < 4; ++slot) total[slot] = fmaf(pixel[slot], weight[slot], total[slot]);
  }
#pragma unroll
  for (int slot = 0; slot < 4; ++slot) values[slot] += total[slot];
}

// The gradient of those weights, into `parts` [bands, taps, channels]. A thread block takes `Together` taps of a band.
template <class Tile, int Passes, int Together, class Source, class T>
GANGLION_INLINE void sum_depthwise_weights(Word block, Source patches, const T* maps, float* parts, float* shared) {
  const Tile tile{block / (Source::taps / Together)};
  const int first_tap = block % (Source::taps / Together) * Together;
  ColumnSums<Tile> sums[Together];
#pragma unroll(Together <= 5 ? 2 : 1)
  for (int pass = 0; pass < Passes; ++pass) {
    float delta[4];
    tile.template load<1, Tile::has_quads>(delta, maps + tile.row(pass) * Source::channels, tile.has_row(pass));
#pragma unroll
    for (int tap = 0; tap < Together; ++tap) {
      const auto [channels, is_there] = patches.pixel(tile.row(pass), first_tap + tap);
      float pixel[4];
      tile.template load<1, Tile::has_quads>(pixel, channels, is_there);
#pragma unroll
      for (int slot = 0; slot < 4; ++slot) sums[tap].sums[slot] = fmaf(pixel[slot], delta[slot], sums[tap].sums[slot]);
    }
  }
#pragma unroll
  for (int tap = 0; tap < Together; ++tap)
    sums[tap].store(tile, shared, parts + (tile.band() * Source::taps + first_tap + tap) * Source::channels, 1);
}

// The gradient of the weights, as the transposed patches times the maps' delta, into `parts` [bands, taps, channels,
// filters]. A thread block takes `Slabs` times 32 values of a patch and 8 × `Across` filters over a band of pixels,
// which its warps share. A lane loads neighbours and gives each to another fragment, which only permutes the results.
template <class Source, int Filters, int Band, int Slabs, int Across, bool TensorCores>
struct WeightsTile {
  static constexpr int down = ceil_div(Source::depth, 32 * Slabs);
  static constexpr int across = ceil_div(Filters, 8 * Across);
  static constexpr int pitch = 8 * Across + 1;
  Word block;
  float sums[Slabs][2][Across][4] = {};

  template <class T>
  GANGLION_INLINE void sum(Source patches, const T* maps, float* parts, float* shared) {
    const int first = block / (down * across) * Band + threadIdx.x / warp_lanes * 8;
#pragma unroll 2
    for (int step = 0; step < Band / (8 * band_warps); ++step) {
      if constexpr (TensorCores && has_tf32) {
        add_on_tensor_cores(patches, maps, first + step * 8 * band_warps);
      } else {
        add_exactly(patches, maps, first + step * 8 * band_warps);
      }
    }
    store(parts + block / (down * across) * (Source::taps * Source::channels * Filters), shared);
  }

 private:
  GANGLION_INLINE static int group() { return threadIdx.x % warp_lanes / 4; }
  GANGLION_INLINE static int member() { return threadIdx.x % 4; }
  GANGLION_INLINE int first_value(int slab) const { return (block % down * Slabs + slab) * 32; }
  GANGLION_INLINE int first_filter() const { return block / down % across * 8 * Across; }

  template <class T>
  GANGLION_INLINE void load_deltas(float (&deltas)[Across], const T* maps, int pixel, int column) const {
    const int filter = first_filter() + column * Across;
    const float4 quad = quad_of<Filters>(maps + pixel * Filters, filter / 4 * 4, pixel < Source::lines);
    const bool is_second_half = Across == 2 && column % 2 == 1;
    deltas[0] = is_second_half ? quad.z : quad.x;
    deltas[1] = is_second_half ? quad.w : quad.y;
    if constexpr (Across == 4) {
      deltas[2] = quad.z;
      deltas[3] = quad.w;
    }
  }

  template <class T>
  GANGLION_INLINE void add_on_tensor_cores(Source patches, const T* maps, int first) {
    float early[Across];
    float late[Across];
    load_deltas(early, maps, first + member(), group());
    load_deltas(late, maps, first + member() + 4, group());
#pragma unroll
    for (int slab = 0; slab < Slabs; ++slab) {
      const float4 x = patches.four(first + member(), first_value(slab) + 4 * group());
      const float4 y = patches.four(first + member() + 4, first_value(slab) + 4 * group());
#pragma unroll
      for (int j = 0; j < Across; ++j) {
        add_fragment<true>(sums[slab][0][j], x.x, x.y, y.x, y.y, early[j], late[j]);
        add_fragment<true>(sums[slab][1][j], x.z, x.w, y.z, y.w, early[j], late[j]);
      }
    }
  }

  template <class T>
  GANGLION_INLINE void add_exactly(Source patches, const T* maps, int first) {
#pragma unroll 1
    for (int pixel = first; pixel < first + 8; ++pixel) {
      float deltas[2][Across];
      load_deltas(deltas[0], maps, pixel, 2 * member());
      load_deltas(deltas[1], maps, pixel, 2 * member() + 1);
#pragma unroll
      for (int slab = 0; slab < Slabs; ++slab) {
        const float4 quad = patches.four(pixel, first_value(slab) + 4 * group());
        const float x[4] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
        for (int i = 0; i < 8 * Across; ++i) {
          float& sum = sums[slab][i / 4 % 2][i / 8][i % 4];
          sum = fmaf(x[i / 2 % 4], deltas[i % 2][i / 8], sum);
        }
      }
    }
  }

  GANGLION_INLINE void store(float* part, float* shared) const {
#pragma unroll
    for (int slab = 0; slab < Slabs; ++slab) {
      __syncthreads();
#pragma unroll
      for (int i = 0; i < 8 * Across; ++i) {
        const int value = 4 * group() + i / 2 % 4;
        shared[(threadIdx.x / warp_lanes * 32 + value) * pitch + Across * (2 * member() + i % 2) + i / 8] =
            sums[slab][i / 4 % 2][i / 8][i % 4];
      }
      __syncthreads();
#pragma unroll
      for (int turn = 0; turn < Across; ++turn) {
        const int value = (turn * block_threads + threadIdx.x) / (8 * Across);
        const int filter = threadIdx.x % (8 * Across);
        float total = 0;
#pragma unroll
        for (int warp = 0; warp < band_warps; ++warp) total += shared[(warp * 32 + value) * pitch + filter];
        const int tap = Word(first_value(slab) + value) / Source::pitch;
        const int channel = Word(first_value(slab) + value) % Source::pitch;
        if (tap < Source::taps && channel < Source::channels && first_filter() + filter < Filters)
          part[(tap * Source::channels + channel) * Filters + first_filter() + filter] = total;
      }
    }
  }
};

}  // namespace ganglion::kernels
