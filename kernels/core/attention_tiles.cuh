// Attention in tiles, as in FlashAttention 2 (Dao, 2023). A thread block has 64 time steps of its own, 16 for each of
// four warps, and goes through the other side `Other` at a time. Any further warps only help to load.
#pragma once

#include "kernels/core/attention.hpp"
#include "kernels/core/head_tiles.cuh"

namespace ganglion::kernels {

template <class Stored, int Size, int Other, bool TensorCores, int Threads>
struct AttentionTiles {
  using Tile = HeadTile<Stored, Size, TensorCores, Threads>;
  static constexpr int own = 64;
  static constexpr int chunk = 32;  // of the other side, whose scores a lane holds together in the backward pass
  static constexpr float log2_e = 1.44269504F;

  AttentionShape shape;
  const float* lengths;
  float* shared;

  // The last queries come first, since under a causal mask they take longest.
  template <class Q, class K, class M>
  GANGLION_INLINE void forward(Word block, const Q* queries, const K* pairs, M* mixed, float* log_totals) const {
    const int tiles = ceil_div(shape.queries, own);
    const int row = block / tiles;
    const int start = (tiles - 1 - block % tiles) * own;
    const int first = start + warp() * 16;
    const int count = shape.keys_of(row, lengths);
    const Tile asking = tile_at(0);
    const Tile keys = tile_at(own);
    const Tile values = tile_at(own + Other);
    asking.template load<own>(queries + shape.query_at(row, start), shape.query_stride(), shape.queries - start);

    float results[Tile::eights][4] = {};
    float tops[2] = {lowest_float, lowest_float};
    float totals[2] = {};
#pragma unroll 1
    for (int key = 0; key < shape.seen_by(start + own - 1, count); key += Other) {
      if (key > 0) __syncthreads();
      load_pairs<Other>(keys, values, pairs, row, key, count);
      Tile::finish_loads();
      if (!works(first, shape.queries) || key >= shape.seen_by(first + 15, count)) continue;
      float scores[Other / 8][4] = {};
      asking.from(warp() * 16).match(keys, scores);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int seen = shape.seen_by(first + Tile::group() + 8 * half, count) - key - 2 * Tile::member();
        weigh(scores, half, seen, tops[half], totals[half], results);
      }
      values.mix(scores, results);
    }
    if (count == 0) Tile::finish_loads();
    if (!works(first, shape.queries)) return;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int query = first + Tile::group() + 8 * half;
      totals[half] = count == 0 ? 1 : sum_over_lanes<4>(totals[half]);
      if (Tile::member() == 0 && query < shape.queries)
        log_totals[row * shape.queries + query] = count == 0 ? 0 : tops[half] * shape.scale() + logf(totals[half]);
    }
    Tile::store(results, 1 / totals[0], 1 / totals[1], mixed + shape.mixed_at(row, first), shape.width(),
                shape.queries - first);
  }

  // A thread block sums the gradient of its own keys and values, or that of its own queries.
  template <class Q, class K, class M, class D, class QD, class KD>
  GANGLION_INLINE void backward(Word block, const Q* queries, const K* pairs, const M* mixed, const float* log_totals,
                                const D* mixed_delta, QD* queries_delta, KD* pairs_delta) const {
    const int key_tiles = ceil_div(shape.keys, own);
    const int tiles = key_tiles + ceil_div(shape.queries, own);
    const int row = block / tiles;
    const int tile = block % tiles;
    const Queries<Q, M, D> side{queries, mixed, log_totals, mixed_delta};
    if (tile < key_tiles) return for_keys(row, tile * own, side, pairs, pairs_delta);
    for_queries(row, (tiles - 1 - tile) * own, side, pairs, queries_delta);
  }

 private:
  template <class Q, class M, class D>
  struct Queries {
    const Q* values;
    const M* mixed;
    const float* log_totals;
    const D* mixed_delta;
  };

  GANGLION_INLINE static int warp() { return threadIdx.x / warp_lanes; }
  GANGLION_INLINE static bool works(int first, int count) { return warp() < own / 16 && first < count; }
  GANGLION_INLINE Tile tile_at(int row) const { return Tile{reinterpret_cast<Stored*>(shared + 2 * own)}.from(row); }

  // For each query in shared memory: the logarithm of its total to the base 2, and its delta along its result.
  GANGLION_INLINE float2* statistics() const { return reinterpret_cast<float2*>(shared); }

  GANGLION_INLINE static float power_of_two(float x) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
  }

  template <int Count, class K>
  GANGLION_INLINE void load_pairs(Tile keys, Tile values, const K* pairs, int row, int first, int count) const {
    keys.template load<Count>(pairs + shape.key_at(row, first), shape.key_stride(), count - first);
    values.template load<Count>(pairs + shape.key_at(row, first) + shape.width(), shape.key_stride(), count - first);
  }

  template <int Count, class Side>
  GANGLION_INLINE void load_queries(Tile asking, Tile deltas, Side side, int row, int first) const {
    asking.template load<Count>(side.values + shape.query_at(row, first), shape.query_stride(), shape.queries - first);
    deltas.template load<Count>(side.mixed_delta + shape.mixed_at(row, first), shape.width(), shape.queries - first);
#pragma unroll
    for (int turn = 0; turn < ceil_div(4 * Count, Threads); ++turn) {
      const int own_row = (turn * Threads + threadIdx.x) / 4;
      const bool is_there = own_row < Count && first + own_row < shape.queries;
      const int at = shape.mixed_at(row, first + own_row);
      float along = 0;
#pragma unroll
      for (int column = 0; column < Tile::width; column += 16) {
        const float4 x = quad_of<Size>(side.mixed + at, column + 4 * Tile::member(), is_there);
        const float4 y = quad_of<Size>(side.mixed_delta + at, column + 4 * Tile::member(), is_there);
        along = fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, along))));
      }
      const float log_total = is_there ? side.log_totals[row * shape.queries + first + own_row] : 0;
      along = sum_over_lanes<4>(along);
      if (Tile::member() == 0 && own_row < Count) statistics()[own_row] = {log_total * log2_e, along};
    }
  }

  // Turns one of a lane's two rows of scores into weights, and rescales what has been summed under an earlier top.
  GANGLION_INLINE void weigh(float (&scores)[Other / 8][4], int half, int seen, float& top, float& total,
                             float (&results)[Tile::eights][4]) const {
    const float factor = shape.scale() * log2_e;
    const float before = top;
#pragma unroll
    for (int i = 0; i < Other / 4; ++i) {
      float& score = scores[i / 2][2 * half + i % 2];
      score = i / 2 * 8 + i % 2 < seen ? score : -float_of(0x7F800000);
      top = fmaxf(top, score);
    }
    top = fmaxf(top, __shfl_xor_sync(~0U, top, 1));
    top = fmaxf(top, __shfl_xor_sync(~0U, top, 2));
    const float shrinking = power_of_two((before - top) * factor);
    total *= shrinking;
#pragma unroll
    for (int i = 0; i < Other / 4; ++i) {
      float& score = scores[i / 2][2 * half + i % 2];
      score = power_of_two((score - top) * factor);
      total += score;
    }
#pragma unroll
    for (int i = 0; i < 2 * Tile::eights; ++i) results[i / 2][2 * half + i % 2] *= shrinking;
  }

  // The score becomes the key's share, and the share's delta becomes the score's.
  GANGLION_INLINE void recall(float& score, float& delta, float2 of_query, bool is_seen) const {
    score = is_seen ? power_of_two(fmaf(score, shape.scale() * log2_e, -of_query.x)) : 0;
    delta = is_seen ? score * (delta - of_query.y) : 0;
  }

  template <class Side, class K, class QD>
  GANGLION_INLINE void for_queries(int row, int start, Side side, const K* pairs, QD* queries_delta) const {
    const int first = start + warp() * 16;
    const int count = shape.keys_of(row, lengths);
    const Tile keys = tile_at(2 * own);
    const Tile values = tile_at(2 * own + Other);
    load_queries<own>(tile_at(0), tile_at(own), side, row, start);
    float results[Tile::eights][4] = {};
#pragma unroll 1
    for (int key = 0; key < shape.seen_by(start + own - 1, count); key += Other) {
      if (key > 0) __syncthreads();
      load_pairs<Other>(keys, values, pairs, row, key, count);
      Tile::finish_loads();
#pragma unroll 1
      for (int part = 0; part < Other; part += chunk) {
        if (!works(first, shape.queries) || key + part >= shape.seen_by(first + 15, count)) break;
        float scores[chunk / 8][4] = {};
        float deltas[chunk / 8][4] = {};
        tile_at(warp() * 16).match(keys.from(part), scores);
        tile_at(own + warp() * 16).match(values.from(part), deltas);
#pragma unroll
        for (int i = 0; i < chunk / 2; ++i) {
          const int query = warp() * 16 + Tile::group() + i / 2 % 2 * 8;
          recall(scores[i / 4][i % 4], deltas[i / 4][i % 4], statistics()[query],
                 i / 4 * 8 + i % 2 < shape.seen_by(start + query, count) - key - part - 2 * Tile::member());
        }
        keys.from(part).mix(deltas, results);
      }
    }
    if (count == 0) Tile::finish_loads();
    if (!works(first, shape.queries)) return;
    Tile::store(results, shape.scale(), shape.scale(), queries_delta + shape.query_at(row, first), shape.query_stride(),
                shape.queries - first);
  }

  template <class Side, class K, class KD>
  GANGLION_INLINE void for_keys(int row, int start, Side side, const K* pairs, KD* pairs_delta) const {
    const int first = start + warp() * 16;
    const int count = shape.keys_of(row, lengths);
    const int earliest = shape.is_causal != 0 ? start : 0;
    const Tile asking = tile_at(2 * own);
    const Tile mixed_deltas = tile_at(2 * own + Other);
    float of_keys[Tile::eights][4] = {};
    float of_values[Tile::eights][4] = {};
#pragma unroll 1
    for (int query = earliest; start < count && query < shape.queries; query += Other) {
      query == earliest ? load_pairs<own>(tile_at(0), tile_at(own), pairs, row, start, count) : __syncthreads();
      load_queries<Other>(asking, mixed_deltas, side, row, query);
      Tile::finish_loads();
#pragma unroll 1
      for (int part = 0; part < Other; part += chunk) {
        if (!works(first, count) || query + part >= shape.queries) break;
        if (first >= shape.seen_by(query + part + chunk - 1, count)) continue;
        float scores[chunk / 8][4] = {};
        float deltas[chunk / 8][4] = {};
        tile_at(warp() * 16).match(asking.from(part), scores);
        tile_at(own + warp() * 16).match(mixed_deltas.from(part), deltas);
#pragma unroll
        for (int i = 0; i < chunk / 2; ++i) {
          const int other = part + i / 4 * 8 + 2 * Tile::member() + i % 2;
          const int key = first + Tile::group() + i / 2 % 2 * 8;
          recall(scores[i / 4][i % 4], deltas[i / 4][i % 4], statistics()[other],
                 key < count && query + other < shape.queries && (shape.is_causal == 0 || key <= query + other));
        }
        mixed_deltas.from(part).mix(scores, of_values);
        asking.from(part).mix(deltas, of_keys);
      }
    }
    if (!works(first, shape.keys)) return;
    KD* to = pairs_delta + shape.key_at(row, first);
    Tile::store(of_keys, shape.scale(), shape.scale(), to, shape.key_stride(), shape.keys - first);
    Tile::store(of_values, 1, 1, to + shape.width(), shape.key_stride(), shape.keys - first);
  }
};

}  // namespace ganglion::kernels
