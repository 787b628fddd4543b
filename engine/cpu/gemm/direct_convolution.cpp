#include "engine/cpu/gemm/direct_convolution.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "engine/cpu/gemm/instruction_sets.hpp"
#include "engine/cpu/gemm/products.hpp"

namespace ganglion::cpu {
namespace {

// A strip holds its channels in groups of this many, so that a tile's addresses differ by constants.
constexpr int channel_group = 16;

// Some lines of one image with the padding around them, as [group, line, pixel, channel].
class Strip {
 public:
  // `pixels` count within the image.
  GANGLION_INLINE Strip(const DirectConvolution& shape, int image, Interval pixels)
      : first_line_(pixels.first / shape.x.places),
        lines_((pixels.end - 1) / shape.x.places + 1 - first_line_ + shape.y.halo()),
        width_(shape.x.places + shape.x.halo()),
        values_(room_for(std::ptrdiff_t{(shape.channels + channel_group - 1) / channel_group} * lines_ * width_)) {
    const int left = std::clamp(shape.x.padding, 0, width_);
    const int right = std::clamp(shape.x.padding + shape.x.length, left, width_);
    float* to = values_;
    for (int channel = 0; channel < shape.channels; channel += channel_group) {
      const int count = std::min(channel_group, shape.channels - channel);
      for (int line = 0; line < lines_; ++line) {
        const int y = first_line_ + line - shape.y.padding;
        const std::ptrdiff_t start = (std::ptrdiff_t{image} * shape.y.length + y) * shape.x.length - shape.x.padding;
        const bool has_line = y >= 0 && y < shape.y.length;
        for (int x = 0; x < width_; ++x, to += channel_group)
          copy_group(
              to, has_line && x >= left && x < right ? shape.images + (start + x) * shape.channels + channel : nullptr,
              count);
      }
    }
  }

  // Under the first tap of the result's pixel at `y` and `x`.
  const float* at(int channel, int y, int x) const {
    return values_ + channel / channel_group * group_stride() + (y - first_line_) * line_stride() + x * channel_group +
           channel % channel_group;
  }
  std::ptrdiff_t line_stride() const { return std::ptrdiff_t{width_} * channel_group; }
  std::ptrdiff_t group_stride() const { return lines_ * line_stride(); }

 private:
  static float* room_for(std::ptrdiff_t groups) {
    struct alignas(64) Group {
      std::array<float, channel_group> values;
    };
    thread_local std::vector<Group> room;
    if (std::ssize(room) < groups) room.resize(groups);
    return reinterpret_cast<float*>(room.data());
  }

  GANGLION_INLINE static void copy_group(float* to, const float* from, int count) {
    if (from == nullptr) {
      std::memset(to, 0, channel_group * sizeof(float));
    } else if (count == channel_group) {
      std::memcpy(to, from, channel_group * sizeof(float));
    } else {
#pragma GCC unroll 16
      for (int i = 0; i < channel_group && i < count; ++i) to[i] = from[i];
    }
  }

  int first_line_;
  int lines_;
  int width_;
  float* values_;
};

// Calls `body(image, pixels within it)` for parts that stay in the cache, and keep a chain of sums short.
template <class Body>
GANGLION_INLINE void for_each_strip(const DirectConvolution& shape, Interval pixels, Body body) {
  const int of_an_image = shape.y.places * shape.x.places;
  const int most = std::max(1, deepest_slice / shape.x.places) * shape.x.places;
  for (int first = pixels.first; first < pixels.end;) {
    const int place = first % of_an_image;
    const int count = std::min({pixels.end - first, of_an_image - place, most - place % shape.x.places});
    body(first / of_an_image, Interval{place, place + count});
    first += count;
  }
}

// Where a tile's sums go.
struct TileTarget {
  float* values;
  std::ptrdiff_t stride;
  int done_lanes;  // the last vector overlaps the one before
  bool adds;
};

// NOLINTBEGIN(*-avoid-c-arrays): std::array would drop the vectors' attributes
// Sums of `Rows` values that lie `Apart` from each other, times `Count` vectors.
template <int Width, int Rows, int Count, int Apart>
struct TileSums {
  using Vector = typename Floats<Width>::Vector;

  GANGLION_INLINE void add(const float* values, const float* vectors) {
    Vector line[Count];
#pragma GCC unroll 2
    for (int i = 0; i < Count; ++i) Floats<Width>::load(line[i], vectors + i * Width);
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Count; ++i) sums[i / Count][i % Count] += values[i / Count * Apart] * line[i % Count];
  }

  GANGLION_INLINE void store(const TileTarget target) const {
    const bool overlaps = Count == 1 && target.done_lanes > 0;
    float edge[Rows * Width];
#pragma GCC unroll 24
    for (int i = 0; i < Rows * Count; ++i) {
      float* to = target.values + i / Count * target.stride + i % Count * Width;
      Vector sum = sums[i / Count][i % Count];
      if (target.adds) {
        Vector old;
        Floats<Width>::load(old, to);
        sum += old;
      }
      Floats<Width>::store(overlaps ? edge + i * Width : to, sum);
    }
#pragma GCC unroll 1
    for (int row = 0; row < Rows && overlaps; ++row) {
      std::copy(edge + row * Width + target.done_lanes, edge + (row + 1) * Width,
                target.values + row * target.stride + target.done_lanes);
    }
  }

  Vector sums[Rows][Count] = {};
};
// NOLINTEND(*-avoid-c-arrays)

template <int Rows, class Body>
GANGLION_INLINE void with_constant(int rows, Body body) {
  if constexpr (Rows > 1) {
    if (rows < Rows) return with_constant<Rows - 1>(rows, body);
  }
  body.template operator()<Rows>();
}

// Calls `body<Rows>(first)` for as few even tiles as have at most `High` rows.
template <int High, class Body>
GANGLION_INLINE void for_each_tile(Interval rows, Body body) {
  for (int first = rows.first; first < rows.end;) {
    const int count = even_slice(rows.end - first, High);
    with_constant<High>(
        count, [&]<int Rows>() __attribute__((always_inline)) { body.template operator()<Rows>(first); });
    first += count;
  }
}

// Calls `body<High, Count>(first filter, done lanes)` for one or two vectors of filters at a time.
template <int Width, int Across, class Body>
GANGLION_INLINE void for_each_panel(int filters, Body body) {
  int first = 0;
  for (; first + 2 * Width <= filters; first += 2 * Width) body.template operator()<3 * Across, 2>(first, 0);
  for (; first < filters; first += Width) {
    const int start = std::min(first, filters - Width);
    body.template operator()<Across == 4 ? 16 : 12, 1>(start, first - start);
  }
}

struct DirectResults {
  const DirectConvolution& shape;
  const float* weights;
  float* results;
  std::ptrdiff_t stride;
  bool adds;

  template <int Width, int Rows, int Count>
  GANGLION_INLINE void tile(const Strip& strip, const float* corner, int filter, TileTarget target) const {
    const std::ptrdiff_t filters = shape.filters;
    TileSums<Width, Rows, Count, channel_group> sums;
    const float* vectors = weights + filter;
    for (int down = 0; down < shape.y.taps; ++down) {
      for (int across = 0; across < shape.x.taps; ++across) {
        const float* group =
            corner + down * shape.y.dilation * strip.line_stride() + across * shape.x.dilation * channel_group;
        for (int rest = shape.channels; rest > 0; rest -= channel_group, group += strip.group_stride()) {
          const float* const end = group + std::min(rest, channel_group);
#pragma GCC unroll 1
          for (const float* values = group; values != end; ++values, vectors += filters) sums.add(values, vectors);
        }
      }
    }
    sums.store(target);
  }

  template <int Width, int Across>
  GANGLION_INLINE static void run(const DirectResults& job, Interval all) {
    const DirectConvolution& shape = job.shape;
    const int width = shape.x.places;
    for_each_strip(
        shape, all, [&](int image, Interval pixels) __attribute__((always_inline)) {
          const Strip strip(shape, image, pixels);
          for_each_panel<Width, Across>(
              shape.filters, [&]<int High, int Count>(int filter, int done) __attribute__((always_inline)) {
                for (int y = pixels.first / width; y * width < pixels.end; ++y) {
                  float* line =
                      job.results + (std::ptrdiff_t{image} * shape.y.places + y) * width * job.stride + filter;
                  const Interval places{std::max(0, pixels.first - y * width), std::min(width, pixels.end - y * width)};
                  for_each_tile<High>(
                      places, [&]<int Rows>(int x) __attribute__((always_inline)) {
                        job.tile<Width, Rows, Count>(strip, strip.at(0, y, x), filter,
                                                     {line + x * job.stride, job.stride, done, job.adds});
                      });
                }
              });
        });
  }
};

struct DirectGradient {
  const DirectConvolution& shape;
  const float* deltas;
  float* gradient;
  Interval taps;

  // `values` and `vectors` are those of the first of the pixels.
  template <int Width, int Rows, int Count>
  GANGLION_INLINE void tile(const float* values, const float* vectors, Interval pixels, TileTarget target) const {
    const std::ptrdiff_t filters = shape.filters;
    const int width = shape.x.places;
    const std::ptrdiff_t gap = std::ptrdiff_t{shape.x.halo()} * channel_group;
    TileSums<Width, Rows, Count, 1> sums;
    for (int rest = pixels.end - pixels.first, in_line = width - pixels.first % width; rest > 0;
         rest -= in_line, in_line = width) {
      const float* const end = values + std::ptrdiff_t{std::min(rest, in_line)} * channel_group;
#pragma GCC unroll 1
      for (; values != end; values += channel_group, vectors += filters) sums.add(values, vectors);
      if (rest > in_line) values += gap;
    }
    sums.store(target);
  }

  template <int Width, int Across>
  GANGLION_INLINE static void run(const DirectGradient& job, Interval all) {
    const DirectConvolution& shape = job.shape;
    const int width = shape.x.places;
    bool adds = false;
    for_each_strip(
        shape, all, [&](int image, Interval pixels) __attribute__((always_inline)) {
          const Strip strip(shape, image, pixels);
          const float* deltas =
              job.deltas + (std::ptrdiff_t{image} * shape.y.places * width + pixels.first) * shape.filters;
          for_each_panel<Width, Across>(
              shape.filters, [&]<int High, int Count>(int filter, int done) __attribute__((always_inline)) {
                for (int group = 0; group < shape.channels; group += channel_group) {
                  for (int tap = job.taps.first; tap < job.taps.end; ++tap) {
                    const int y = pixels.first / width + tap / shape.x.taps * shape.y.dilation;
                    const int x = pixels.first % width + tap % shape.x.taps * shape.x.dilation;
                    const Interval channels{group, std::min(group + channel_group, shape.channels)};
                    for_each_tile<High>(
                        channels, [&]<int Rows>(int channel) __attribute__((always_inline)) {
                          float* to =
                              job.gradient + (std::ptrdiff_t{tap} * shape.channels + channel) * shape.filters + filter;
                          job.tile<Width, Rows, Count>(strip.at(channel, y, x), deltas + filter, pixels,
                                                       {to, shape.filters, done, adds});
                        });
                  }
                }
              });
          adds = true;
        });
  }
};

}  // namespace

bool DirectConvolution::pays(Vectors vectors) const {
  constexpr int many_vectors = 8;    // of filters; with these the copy of the patches is small beside the products
  constexpr int deepest_sum = 1200;  // the rounding of one chain of floats grows with its length
  constexpr int shortest_line = 8;   // a tile lies within a line, and fewer sums would wait for each other
  constexpr int widest_halo = 8;
  return filters >= lanes_of(vectors) && filters < many_vectors * lanes_of(vectors) &&
         y.taps * x.taps * channels <= deepest_sum && x.places >= shortest_line &&
         std::max(y.halo(), x.halo()) <= widest_halo;
}

void convolve_directly(const DirectConvolution& shape, const float* weights, float* results, std::ptrdiff_t stride,
                       bool adds, Interval pixels, Vectors vectors) {
  with_vectors<DirectResults>(DirectResults{shape, weights, results, stride, adds}, pixels, vectors);
}

void sum_gradient_directly(const DirectConvolution& shape, const float* deltas, float* gradient, Interval taps,
                           Interval pixels, Vectors vectors) {
  with_vectors<DirectGradient>(DirectGradient{shape, deltas, gradient, taps}, pixels, vectors);
}

}  // namespace ganglion::cpu
