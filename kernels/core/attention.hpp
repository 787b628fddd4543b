// Scaled dot-product attention, which never stores its scores: the backward pass computes them again. Each launched
// row is one head of one row of the batch. These bodies are the definition, and the way out for any size. A fused plan
// takes tiles of queries and keys instead, in kernels/core/attention_tiles.cuh and engine/cpu/attention_loops.cpp.
#pragma once

#include "kernels/core/kernel.hpp"

namespace ganglion::kernels {

// The queries are [batch, queries, width], and the pairs [batch, keys, 2 × width] hold each key and then its value.
// In self-attention one block [batch, time, 3 × width] holds all three.
struct AttentionShape {
  int heads;
  int size;  // of a head
  int queries;
  int keys;
  int is_causal;
  int is_packed;  // in one block

  GANGLION_INLINE int width() const { return heads * size; }
  GANGLION_INLINE int query_stride() const { return is_packed != 0 ? 3 * width() : width(); }
  GANGLION_INLINE int key_stride() const { return is_packed != 0 ? 3 * width() : 2 * width(); }
  GANGLION_INLINE float scale() const { return 1 / sqrtf(static_cast<float>(size)); }

  // Where a launched row's values start for a time step. A key's value follows it by a width.
  GANGLION_INLINE int query_at(int row, int time) const {
    return (row / heads * queries + time) * query_stride() + row % heads * size;
  }
  GANGLION_INLINE int key_at(int row, int time) const {
    return (row / heads * keys + time) * key_stride() + (is_packed != 0 ? width() : 0) + row % heads * size;
  }
  GANGLION_INLINE int mixed_at(int row, int time) const {
    return (row / heads * queries + time) * width() + row % heads * size;
  }

  // The keys that count in a launched row. `lengths` may be null.
  GANGLION_INLINE int keys_of(int row, const float* lengths) const {
    if (lengths == nullptr || lengths[row / heads] >= static_cast<float>(keys)) return keys;
    return lengths[row / heads] > 0 ? static_cast<int>(ceilf(lengths[row / heads])) : 0;
  }

  // Those of them that a query sees.
  GANGLION_INLINE int seen_by(int query, int count) const {
    return is_causal != 0 && query < count ? query + 1 : count;
  }
};

GANGLION_INLINE float dot_product(const float* first, const float* second, int count) {
  float total = 0;
  for (int i = 0; i < count; ++i) total += first[i] * second[i];
  return total;
}

GANGLION_INLINE void add_scaled(float* to, float factor, const float* from, int count) {
  for (int i = 0; i < count; ++i) to[i] += factor * from[i];
}

// Each launched column is a query. One that sees no key mixes zeros.
struct Attend {
  Table<> queries;
  Table<> pairs;  // empty if they are packed with the queries
  Table<> lengths;
  Whole<> mixed;
  Whole<> log_totals;  // [rows, queries]: the logarithm of each softmax's denominator
  AttentionShape shape;

  GANGLION_INLINE const float* keys() const { return pairs ? pairs.data : queries.data; }

  GANGLION_INLINE void operator()(int row, int query) const {
    const int seen = shape.seen_by(query, shape.keys_of(row, lengths.data));
    const auto score = [&](int key) {
      return shape.scale() *
             dot_product(&queries[shape.query_at(row, query)], keys() + shape.key_at(row, key), shape.size);
    };
    float top = lowest_float;
    for (int key = 0; key < seen; ++key) top = at_least(top, score(key));
    float* result = &mixed[shape.mixed_at(row, query)];
    for (int i = 0; i < shape.size; ++i) result[i] = 0;
    float total = seen == 0 ? 1 : 0;
    for (int key = 0; key < seen; ++key) {
      const float share = expf(score(key) - top);
      total += share;
      add_scaled(result, share, keys() + shape.key_at(row, key) + shape.width(), shape.size);
    }
    for (int i = 0; i < shape.size; ++i) result[i] /= total;
    log_totals[row * shape.queries + query] = seen == 0 ? 0 : top + logf(total);
  }
};
GANGLION_KERNEL(Attend)

// The launched columns are the queries and then the keys. Each sums its own gradient, so no atomics are needed.
struct AttendBackward {
  Table<> queries;
  Table<> pairs;
  Table<> lengths;
  Table<> mixed;
  Table<> log_totals;
  Table<> mixed_delta;
  Whole<> queries_delta;
  Whole<> pairs_delta;
  AttentionShape shape;

  GANGLION_INLINE const float* keys() const { return pairs ? pairs.data : queries.data; }
  GANGLION_INLINE float* keys_delta() const { return pairs ? pairs_delta.data : queries_delta.data; }

  GANGLION_INLINE void operator()(int row, int column) const {
    const int count = shape.keys_of(row, lengths.data);
    if (column < shape.queries) {
      float* delta = &queries_delta[shape.query_at(row, column)];
      for (int i = 0; i < shape.size; ++i) delta[i] = 0;
      for (int key = 0; key < shape.seen_by(column, count); ++key)
        add_scaled(delta, meeting(row, column, key).score_delta, keys() + shape.key_at(row, key), shape.size);
      return;
    }
    const int key = column - shape.queries;
    float* delta = keys_delta() + shape.key_at(row, key);
    for (int i = 0; i < shape.size; ++i) delta[i] = delta[shape.width() + i] = 0;
    for (int query = shape.is_causal != 0 ? key : 0; key < count && query < shape.queries; ++query) {
      const Meeting both = meeting(row, query, key);
      add_scaled(delta, both.score_delta, &queries[shape.query_at(row, query)], shape.size);
      add_scaled(delta + shape.width(), both.share, &mixed_delta[shape.mixed_at(row, query)], shape.size);
    }
  }

  struct Meeting {
    float share;
    float score_delta;  // before the scale
  };

  GANGLION_INLINE Meeting meeting(int row, int query, int key) const {
    const float* pair = keys() + shape.key_at(row, key);
    const float* delta = &mixed_delta[shape.mixed_at(row, query)];
    const float share = expf(shape.scale() * dot_product(&queries[shape.query_at(row, query)], pair, shape.size) -
                             log_totals[row * shape.queries + query]);
    const float common = dot_product(delta, &mixed[shape.mixed_at(row, query)], shape.size);
    return {share, shape.scale() * share * (dot_product(delta, pair + shape.width(), shape.size) - common)};
  }
};
GANGLION_KERNEL(AttendBackward)

}  // namespace ganglion::kernels
