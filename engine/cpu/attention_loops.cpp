// Attention for a few queries at a time, whose scores stay in the thread's cache. See kernels/core/attention.hpp.
#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/cpu/gemm/products.hpp"
#include "engine/cpu/kernel_loops.hpp"
#include "engine/cpu/loop_arguments.hpp"
#include "kernels/core/attention.hpp"

namespace ganglion::cpu {
namespace {

constexpr int queries_together = 48;

// One head's keys and values, side by side and transposed, so that no product has to pack them again.
class HeadRoom {
 public:
  GANGLION_INLINE HeadRoom(const kernels::AttentionShape& shape, const float* pairs, int count, bool is_backward)
      : pitch_((count + 15) / 16 * 16 + 16) {
    thread_local std::vector<float> room;
    const std::size_t of_scores = static_cast<std::size_t>(queries_together) * pitch_;
    const std::size_t of_keys = static_cast<std::size_t>(shape.size) * pitch_;
    room.resize(std::max(room.size(), 2 * (of_scores + of_keys)));
    scores = room.data();
    deltas = scores + of_scores;
    keys_ = deltas + of_scores;
    values_ = keys_ + of_keys;
    for (std::ptrdiff_t key = 0; key < count; ++key) {
      const float* pair = pairs + key * shape.key_stride();
      for (std::ptrdiff_t i = 0; i < shape.size; ++i) keys_[i * pitch_ + key] = pair[i];
      for (std::ptrdiff_t i = 0; is_backward && i < shape.size; ++i)
        values_[i * pitch_ + key] = pair[shape.width() + i];
    }
  }

  int pitch() const { return pitch_; }
  MatrixView keys() const { return {keys_, pitch_}; }
  MatrixView values() const { return {values_, pitch_}; }

  float* scores;
  float* deltas;

 private:
  int pitch_;
  float* keys_;
  float* values_;
};

GANGLION_INLINE float share_of(float score) {
  const kernels::Exponential<float> e(kernels::at_most(kernels::at_least(score, -87), 87));
  return score < -87 ? 0 : e.power * (1 + e.rest);
}

void clear_heads(float* first, int count, std::ptrdiff_t stride, int size) {
  for (int time = 0; time < count; ++time) std::fill_n(first + time * stride, size, 0.0F);
}

struct AttendLoops {
  GANGLION_INLINE static void run(const std::byte* bytes, Region region) {
    kernels::Attend kernel;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(&kernel, bytes, sizeof kernel);
    for (int row = region.first_row; row < region.end_row; ++row) attend(kernel, row);
  }

  GANGLION_INLINE static void attend(const kernels::Attend& kernel, int row) {
    const kernels::AttentionShape shape = kernel.shape;
    const int count = shape.keys_of(row, kernel.lengths.data);
    float* log_totals = &kernel.log_totals[kernels::Long{row} * shape.queries];
    if (count == 0) {
      std::fill_n(log_totals, shape.queries, 0.0F);
      return clear_heads(&kernel.mixed[shape.mixed_at(row, 0)], shape.queries, shape.width(), shape.size);
    }
    const float* pairs = kernel.keys() + shape.key_at(row, 0);
    const HeadRoom room(shape, pairs, count, false);
    const float scale = shape.scale();
    for (int first = 0; first < shape.queries; first += queries_together) {
      const int rows = std::min(queries_together, shape.queries - first);
      const int columns = shape.seen_by(first + rows - 1, count);
      multiply({&kernel.queries[shape.query_at(row, first)], shape.query_stride()}, room.keys(), room.scores,
               room.pitch(), {rows, columns, shape.size}, false);
      for (int query = first; query < first + rows; ++query) {
        float* scores = room.scores + std::ptrdiff_t{query - first} * room.pitch();
        const int seen = shape.seen_by(query, count);
        const float top = kernels::Team{}.max(seen, [&](int key) { return scores[key]; });
        const float total =
            kernels::Team{}.sum(seen, [&](int key) { return scores[key] = share_of(scale * (scores[key] - top)); });
        const float factor = 1 / total;
        kernels::Team{}.each(columns, [&](int key) { scores[key] = key < seen ? scores[key] * factor : 0; });
        log_totals[query] = scale * top + std::log(total);
      }
      multiply({room.scores, room.pitch()}, {pairs + shape.width(), shape.key_stride()},
               &kernel.mixed[shape.mixed_at(row, first)], shape.width(), {rows, shape.size, columns}, false);
    }
  }
};

struct AttendBackwardLoops {
  GANGLION_INLINE static void run(const std::byte* bytes, Region region) {
    kernels::AttendBackward kernel;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(&kernel, bytes, sizeof kernel);
    for (int row = region.first_row; row < region.end_row; ++row) pass_back(kernel, row);
  }

  GANGLION_INLINE static void pass_back(const kernels::AttendBackward& kernel, int row) {
    const kernels::AttentionShape shape = kernel.shape;
    const int count = shape.keys_of(row, kernel.lengths.data);
    const float* pairs = kernel.keys() + shape.key_at(row, 0);
    float* pairs_delta = kernel.keys_delta() + shape.key_at(row, 0);
    clear_heads(pairs_delta, shape.keys, shape.key_stride(), shape.size);
    clear_heads(pairs_delta + shape.width(), shape.keys, shape.key_stride(), shape.size);
    if (count == 0)
      return clear_heads(&kernel.queries_delta[shape.query_at(row, 0)], shape.queries, shape.query_stride(),
                         shape.size);
    const HeadRoom room(shape, pairs, count, true);
    const float scale = shape.scale();
    for (int first = 0; first < shape.queries; first += queries_together) {
      const int rows = std::min(queries_together, shape.queries - first);
      const int columns = shape.seen_by(first + rows - 1, count);
      const MatrixView queries{&kernel.queries[shape.query_at(row, first)], shape.query_stride()};
      const MatrixView mixed_delta{&kernel.mixed_delta[shape.mixed_at(row, first)], shape.width()};
      multiply(queries, room.keys(), room.scores, room.pitch(), {rows, columns, shape.size}, false);
      multiply(mixed_delta, room.values(), room.deltas, room.pitch(), {rows, columns, shape.size}, false);
      for (int query = first; query < first + rows; ++query) {
        float* scores = room.scores + std::ptrdiff_t{query - first} * room.pitch();
        float* deltas = room.deltas + std::ptrdiff_t{query - first} * room.pitch();
        const int seen = shape.seen_by(query, count);
        const int at = shape.mixed_at(row, query);
        const float log_total = kernel.log_totals[row * shape.queries + query];
        const float along =
            kernels::Team{}.sum(shape.size, [&](int i) { return kernel.mixed[at + i] * kernel.mixed_delta[at + i]; });
        kernels::Team{}.each(seen, [&](int key) {
          scores[key] = share_of(scale * scores[key] - log_total);
          deltas[key] = scale * scores[key] * (deltas[key] - along);
        });
        std::fill(scores + seen, scores + columns, 0.0F);
        std::fill(deltas + seen, deltas + columns, 0.0F);
      }
      multiply({room.deltas, room.pitch()}, {pairs, shape.key_stride()},
               &kernel.queries_delta[shape.query_at(row, first)], shape.query_stride(), {rows, shape.size, columns},
               false);
      multiply({room.deltas, 1, room.pitch()}, queries, pairs_delta, shape.key_stride(), {columns, shape.size, rows},
               true);
      multiply({room.scores, 1, room.pitch()}, mixed_delta, pairs_delta + shape.width(), shape.key_stride(),
               {columns, shape.size, rows}, true);
    }
  }
};

}  // namespace

CpuLoops attention_loops(bool is_backward) {
  return is_backward ? best_loops<AttendBackwardLoops>() : best_loops<AttendLoops>();
}

}  // namespace ganglion::cpu
