// A thread block's band of rows. `Lanes` neighbouring threads share a row, and each holds `Quads` times four of its
// columns in the slots of an array. A thread keeps its columns in every pass, so it can sum them down the band.
#pragma once

#include "kernels/core/channel_sums.hpp"
#include "kernels/core/matrix_operand.cuh"
#include "kernels/core/quads.cuh"

namespace ganglion::kernels {

template <int Rows, int Columns, int Band, int Lanes, int Quads>
struct BandTile {
  static constexpr int columns = Columns;
  static constexpr int lanes = Lanes;
  static constexpr int slots = 4 * Quads;
  static constexpr int width = slots * Lanes;
  static constexpr int lines = block_threads / Lanes;  // the rows of a pass
  static constexpr int across = ceil_div(Columns, width);
  static constexpr int bands = ceil_div(Rows, Band);
  static constexpr bool has_quads = Columns % 4 == 0;  // else neighbouring threads take neighbouring values
  Word block;

  GANGLION_INLINE static int lane() { return threadIdx.x % Lanes; }
  GANGLION_INLINE static int line(int pass) { return pass * lines + threadIdx.x / Lanes; }
  GANGLION_INLINE static int place(int slot) {
    return has_quads ? (slot / 4 * Lanes + lane()) * 4 + slot % 4 : slot * Lanes + lane();
  }

  GANGLION_INLINE int band() const { return block / across; }
  GANGLION_INLINE int first_column() const { return block % across * width; }
  GANGLION_INLINE int row(int pass) const { return band() * Band + line(pass); }
  GANGLION_INLINE int column(int slot) const { return first_column() + place(slot); }
  GANGLION_INLINE bool has_row(int pass) const { return Rows % Band == 0 || row(pass) < Rows; }
  GANGLION_INLINE bool has_column(int slot) const {
    return Columns % width == 0 || column(has_quads ? slot / 4 * 4 : slot) < Columns;
  }

  // For a row kernel, whose indices are then slots.
  GANGLION_INLINE Team team() const {
    Word present = 0;
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) present |= Word{has_column(slot)} << slot;
    return Team::of(LaneTeam{Lanes, lane(), ~0U, slots, present});
  }

  // A row's values lie `Step` apart. With `InQuads` they are floats, side by side and aligned.
  template <int Step, bool InQuads, class Value, class T>
  GANGLION_INLINE void load(Value (&values)[slots], const T* row, bool is_there) const {
#pragma unroll
    for (int slot = 0; slot < slots; slot += InQuads ? 4 : 1) {
      if constexpr (InQuads) {
        const float4 quad = is_there && has_column(slot) ? load_quad(row + column(slot)) : float4{};
        values[slot] = quad.x;
        values[slot + 1] = quad.y;
        values[slot + 2] = quad.z;
        values[slot + 3] = quad.w;
      } else {
        values[slot] = is_there && has_column(slot) ? static_cast<Value>(row[column(slot) * Step]) : Value{};
      }
    }
  }

  template <int Step, bool InQuads, class Value, class T>
  GANGLION_INLINE void store(const Value (&values)[slots], T* row, bool is_there) const {
#pragma unroll
    for (int slot = 0; slot < slots; slot += InQuads ? 4 : 1) {
      if (!is_there || !has_column(slot)) continue;
      if constexpr (InQuads) {
        store_quad(row + column(slot), {values[slot], values[slot + 1], values[slot + 2], values[slot + 3]});
      } else {
        row[column(slot) * Step] = values[slot];
      }
    }
  }

  // As memory would, so that it makes no difference where a job ends.
  GANGLION_INLINE static void round(float (&values)[slots]) {
#pragma unroll
    for (float& value : values) value = rounded_to_bf16(value);
  }

  // Over the lines of a warp.
  GANGLION_INLINE static float sum_down(float value) {
#pragma unroll
    for (int gap = warp_lanes / 2; gap >= Lanes; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
    return value;
  }
};

constexpr int band_warps = block_threads / warp_lanes;

template <class Tile>
struct ColumnSums {
  float sums[Tile::slots] = {};

  GANGLION_INLINE void add(Tile tile, int pass, const float (&values)[Tile::slots]) {
#pragma unroll
    for (int slot = 0; slot < Tile::slots; ++slot) sums[slot] += tile.has_row(pass) ? values[slot] : 0;
  }

  GANGLION_INLINE void add(Tile tile, int pass, const float (&values)[Tile::slots], const float (&other)[Tile::slots],
                           const float (&centre)[Tile::slots] = {}) {
#pragma unroll
    for (int slot = 0; slot < Tile::slots; ++slot)
      sums[slot] += tile.has_row(pass) ? values[slot] * (other[slot] - centre[slot]) : 0;
  }

  // The sum of a column goes to `to[column * step]`. It takes a tile's width of `shared` for each warp.
  GANGLION_INLINE void store(Tile tile, float* shared, float* to, int step) const {
    __syncthreads();
#pragma unroll
    for (int slot = 0; slot < Tile::slots; ++slot) {
      const float total = Tile::sum_down(sums[slot]);
      if (threadIdx.x % warp_lanes < Tile::lanes)
        shared[threadIdx.x / warp_lanes * Tile::width + Tile::place(slot)] = total;
    }
    __syncthreads();
    for (int place = threadIdx.x; place < Tile::width && tile.first_column() + place < Tile::columns;
         place += block_threads) {
      float total = 0;
#pragma unroll
      for (int warp = 0; warp < band_warps; ++warp) total += shared[warp * Tile::width + place];
      to[(tile.first_column() + place) * step] = total;
    }
  }

  GANGLION_INLINE void store(Tile tile, float* shared, float* parts) const {
    store(tile, shared, parts + tile.band(), Tile::bands);
  }
};

// In one pass. Each warp sums its deviations from its own first value, so a large mean costs no digits.
template <class Tile>
struct ColumnMoments {
  float count = 0;
  float origins[Tile::slots] = {};
  float sums[Tile::slots] = {};
  float squares[Tile::slots] = {};

  GANGLION_INLINE void add(Tile tile, int pass, const float (&values)[Tile::slots]) {
    count += tile.has_row(pass) ? 1 : 0;
#pragma unroll
    for (int slot = 0; slot < Tile::slots; ++slot) {
      if (pass == 0) origins[slot] = __shfl_sync(~0U, values[slot], Tile::lane());
      const float deviation = tile.has_row(pass) ? values[slot] - origins[slot] : 0;
      sums[slot] += deviation;
      squares[slot] = fmaf(deviation, deviation, squares[slot]);
    }
  }

  // It takes twice the room of a ColumnSums, and a value for each warp.
  GANGLION_INLINE void store(Tile tile, float* shared, float* parts) const {
    float* const means = shared;
    float* const deviations = shared + band_warps * Tile::width;
    float* const counts = deviations + band_warps * Tile::width;
    const float size = Tile::sum_down(count);
    const float share = size > 0 ? 1 / size : 0;
    __syncthreads();
    if (threadIdx.x % warp_lanes == 0) counts[threadIdx.x / warp_lanes] = size;
#pragma unroll
    for (int slot = 0; slot < Tile::slots; ++slot) {
      const float sum = Tile::sum_down(sums[slot]);
      const float square = Tile::sum_down(squares[slot]);
      if (threadIdx.x % warp_lanes >= Tile::lanes) continue;
      const int at = threadIdx.x / warp_lanes * Tile::width + Tile::place(slot);
      means[at] = size > 0 ? origins[slot] + sum * share : 0;
      deviations[at] = at_least(square - sum * sum * share, 0);
    }
    __syncthreads();
    for (int place = threadIdx.x; place < Tile::width && tile.first_column() + place < Tile::columns;
         place += block_threads) {
      float all = 0;
      float shift = 0;
#pragma unroll
      for (int warp = 0; warp < band_warps; ++warp) {
        all += counts[warp];
        shift += counts[warp] * (means[warp * Tile::width + place] - means[place]);
      }
      const float mean = means[place] + shift / all;
      float total = 0;
#pragma unroll
      for (int warp = 0; warp < band_warps; ++warp) {
        const float apart = means[warp * Tile::width + place] - mean;
        total += deviations[warp * Tile::width + place] + counts[warp] * apart * apart;
      }
      float* to = parts + ((tile.first_column() + place) * Tile::bands + tile.band()) * moment_count;
      to[0] = all;
      to[1] = mean;
      to[2] = total;
    }
  }
};

}  // namespace ganglion::kernels
