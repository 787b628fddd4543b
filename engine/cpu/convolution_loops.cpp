// Convolutions of images with their channels last. A thread copies the patches of a band of pixels to its own cache, a
// few taps at a time, and multiplies them with the ordinary microkernels, unless a direct convolution is faster.
#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "engine/cpu/gemm/direct_convolution.hpp"
#include "engine/cpu/gemm/products.hpp"
#include "engine/cpu/kernel_loops.hpp"
#include "engine/cpu/loop_arguments.hpp"

namespace ganglion::cpu {
namespace {

using kernels::Slide;
using kernels::Window;
using ConvolveArguments = LoopArguments<Convolve>;

constexpr int deepest_patch = 320;  // unless one tap has more channels

// Taps that follow each other in the weights, and lie over pixels that follow each other in a line.
struct TapRun {
  int tap;
  int count;
  int y;
  int x;
};

struct PatchCorner {
  const float* image;
  int y;
  int x;
};

struct PatchSource {
  const float* values;
  int height;
  int width;
  int channels;

  const float* image(int number) const { return values + std::ptrdiff_t{number} * height * width * channels; }
};

struct ConvolutionRoom {
  std::vector<TapRun> runs;
  std::vector<PatchCorner> corners;
  std::vector<int> rows;
  std::vector<float> patches;
  std::vector<float> results;
};

ConvolutionRoom& convolution_room() {
  thread_local ConvolutionRoom room;
  return room;
}

float* at_least_of(std::vector<float>& values, std::size_t count) {
  if (values.size() < count) values.resize(count);
  return values.data();
}

// The last vector overlaps the one before, since a call of memcpy takes longer than a short run.
GANGLION_INLINE void copy_run(float* to, const float* from, int count) {
  if (count >= 8) {
    Floats<8>::Vector values;
    for (int first = 0; first + 8 < count; first += 8) {
      Floats<8>::load(values, from + first);
      asm("" ::: "memory");  // or GCC turns the loop into that call
      Floats<8>::store(to + first, values);
    }
    Floats<8>::load(values, from + count - 8);
    Floats<8>::store(to + count - 8, values);
  } else if (count >= 4) {
    std::memcpy(to, from, 4 * sizeof(float));
    std::memcpy(to + count - 4, from + count - 4, 4 * sizeof(float));
  } else if (count > 0) {
    to[0] = from[0];
    to[count / 2] = from[count / 2];
    to[count - 1] = from[count - 1];
  }
}

GANGLION_INLINE void gather_patches(const PatchSource source, std::span<const PatchCorner> corners,
                                    std::span<const TapRun> runs, int depth, float* patches) {
  const std::ptrdiff_t channels = source.channels;
  for (const TapRun run : runs) {
    const int length = run.count * source.channels;
    float* to = patches;
    for (const PatchCorner corner : corners) {
      const int y = corner.y + run.y;
      const int x = corner.x + run.x;
      const bool has_line = y >= 0 && y < source.height;
      if (has_line && x >= 0 && x + run.count <= source.width) {
        copy_run(to, corner.image + (y * source.width + x) * channels, length);
      } else {
        std::fill_n(to, length, 0.0F);
        const int first = std::max(0, -x);
        const int end = std::min(run.count, source.width - x);
        if (has_line && first < end)
          copy_run(to + first * channels, corner.image + (y * source.width + x + first) * channels,
                   (end - first) * source.channels);
      }
      to += depth;
    }
    patches += length;
  }
}

void add_tap(std::vector<TapRun>& runs, int tap, int y, int x, int channels) {
  TapRun* last = runs.empty() ? nullptr : &runs.back();
  if (last != nullptr && last->tap + last->count == tap && last->y == y && last->x + last->count == x &&
      (last->count + 1) * channels <= deepest_patch) {
    ++last->count;
  } else {
    runs.push_back({tap, 1, y, x});
  }
}

// Calls `body(row, image, y, x)` for rows that count the pixels of images of this size.
template <class Body>
GANGLION_INLINE void for_each_pixel(int first, int end, int height, int width, Body body) {
  int image = first / (height * width);
  int y = first / width % height;
  for (int row = first, x = first % width; row < end; ++row) {
    body(row, image, y, x);
    if (++x < width) continue;
    x = 0;
    if (++y < height) continue;
    y = 0;
    ++image;
  }
}

void aim_forward(ConvolutionRoom& room, const PatchSource& images, const Window& window, int first_tap, int end_tap,
                 int first, int end) {
  room.runs.clear();
  for (int tap = first_tap; tap < end_tap; ++tap)
    add_tap(room.runs, tap, tap / window.x.size * window.y.dilation, tap % window.x.size * window.x.dilation,
            images.channels);
  room.corners.resize(end - first);
  PatchCorner* corners = room.corners.data();
  for_each_pixel(first, end, window.y.places, window.x.places, [=](int row, int image, int y, int x) {
    corners[row - first] = {images.image(image), window.y.pixel(y, 0), window.x.pixel(x, 0)};
  });
}

// With a stride, a pixel lies under only those taps that leave the same remainder as it does.
void aim_back(ConvolutionRoom& room, const PatchSource& maps, const Window& window, int rest_y, int rest_x,
              Region region) {
  room.runs.clear();
  for (int tap = 0; tap < window.taps(); ++tap) {
    const int y = rest_y - (window.y.size - 1 - tap / window.x.size) * window.y.dilation;
    const int x = rest_x - (window.x.size - 1 - tap % window.x.size) * window.x.dilation;
    if (y % window.y.stride == 0 && x % window.x.stride == 0)
      add_tap(room.runs, tap, y / window.y.stride, x / window.x.stride, maps.channels);
  }
  room.corners.clear();
  room.rows.clear();
  const bool has_stride = window.y.stride > 1 || window.x.stride > 1;
  for_each_pixel(region.first_row, region.end_row, window.y.length, window.x.length,
                 [&](int row, int image, int y, int x) {
                   y += window.y.padding;
                   x += window.x.padding;
                   if (!has_stride) return room.corners.push_back({maps.image(image), y, x});
                   if (y % window.y.stride != rest_y || x % window.x.stride != rest_x) return;
                   room.corners.push_back({maps.image(image), y / window.y.stride, x / window.x.stride});
                   room.rows.push_back(row);
                 });
}

bool is_pointwise(const Window& window) {
  const auto is_plain = [](Slide slide) {
    return slide.size == 1 && slide.stride == 1 && slide.padding == 0 && slide.places == slide.length;
  };
  return is_plain(window.y) && is_plain(window.x);
}

GANGLION_INLINE void multiply_patches(ConvolutionRoom& room, const PatchSource& source, const float* weights,
                                      int columns, float* results, int stride, bool adds) {
  const auto rows = static_cast<int>(room.corners.size());
  for (std::span<const TapRun> rest = room.runs; !rest.empty(); adds = true) {
    int taps = rest[0].count;
    std::size_t count = 1;
    while (count < rest.size() && rest[count].tap == rest[0].tap + taps &&
           (taps + rest[count].count) * source.channels <= deepest_patch)
      taps += rest[count++].count;
    const int depth = taps * source.channels;
    // A narrow product reads each patch only once or twice, so a few at a time stay in the first cache.
    const int together = columns < 64 ? std::max(24, 6144 / depth / 12 * 12) : rows;
    float* patches = at_least_of(room.patches, static_cast<std::size_t>(together) * depth);
    for (int first = 0; first < rows; first += together) {
      const int some = std::min(together, rows - first);
      gather_patches(source, std::span(room.corners).subspan(first, some), rest.first(count), depth, patches);
      multiply({patches, depth}, {weights + std::ptrdiff_t{rest[0].tap} * source.channels * columns, columns},
               results + std::ptrdiff_t{first} * stride, stride, {some, columns, depth}, adds);
    }
    rest = rest.subspan(count);
  }
}

PatchSource images_in(const ConvolveArguments& arguments) {
  const Convolution& shape = arguments.action.shape;
  return {arguments.views[0].data, shape.window.y.length, shape.window.x.length, shape.channels};
}

PatchSource maps_in(const ConvolveArguments& arguments) {
  const Convolution& shape = arguments.action.shape;
  return {arguments.views[2].data, shape.window.y.places, shape.window.x.places, shape.filters};
}

// Empty unless it is the faster way.
std::optional<DirectConvolution> as_direct(const ConvolveArguments& arguments) {
  const Convolution& shape = arguments.action.shape;
  const bool goes_back = arguments.action.result == ConvolutionPart::images;
  const auto axis = [&](Slide slide) {
    DirectAxis forth{slide.length, slide.places, slide.size, slide.dilation, slide.padding};
    return goes_back ? DirectAxis{slide.places, slide.length, slide.size, slide.dilation, forth.halo() - slide.padding}
                     : forth;
  };
  const PatchSource source = goes_back ? maps_in(arguments) : images_in(arguments);
  const DirectConvolution direct{source.values, axis(shape.window.y), axis(shape.window.x), source.channels,
                                 goes_back ? shape.channels : shape.filters};
  const bool fits = shape.window.y.stride == 1 && shape.window.x.stride == 1 && !is_pointwise(shape.window);
  return fits && direct.pays(widest_vectors()) ? std::optional(direct) : std::nullopt;
}

struct DenseConvolutionLoops {
  GANGLION_INLINE static void run(const std::byte* bytes, Region region) {
    ConvolveArguments arguments;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(&arguments, bytes, sizeof arguments);
    const Window& window = arguments.action.shape.window;
    const bool goes_back = arguments.action.result == ConvolutionPart::images;
    const kernels::InOut<> result = arguments.views[goes_back ? 0 : 2];
    const PatchSource source = goes_back ? maps_in(arguments) : images_in(arguments);
    const float* weights = arguments.views[1].data;
    const int columns = arguments.columns;
    const bool adds = result.overwrite == 0;
    if (is_pointwise(window)) {
      return multiply({source.values + std::ptrdiff_t{region.first_row} * source.channels, source.channels},
                      {weights, columns}, &result(region.first_row, 0), result.stride,
                      {region.end_row - region.first_row, columns, source.channels}, adds);
    }
    if (const std::optional<DirectConvolution> direct = as_direct(arguments)) {
      return convolve_directly(*direct, weights, &result(0, 0), result.stride, adds, {region.first_row, region.end_row},
                               widest_vectors());
    }
    ConvolutionRoom& room = convolution_room();
    const int rests = goes_back ? window.y.stride * window.x.stride : 1;
    for (int rest = 0; rest < rests; ++rest) {
      goes_back ? aim_back(room, source, window, rest / window.x.stride, rest % window.x.stride, region)
                : aim_forward(room, source, window, 0, window.taps(), region.first_row, region.end_row);
      if (room.corners.empty()) continue;
      float* results =
          rests == 1 ? &result(region.first_row, 0) : at_least_of(room.results, room.rows.size() * columns);
      if (room.runs.empty()) std::fill_n(results, room.rows.size() * columns, 0.0F);
      multiply_patches(room, source, weights, columns, results, rests == 1 ? result.stride : columns,
                       rests == 1 && adds);
      for (std::size_t i = 0; rests > 1 && i < room.rows.size(); ++i, results += columns) {
        float* to = &result(room.rows[i], 0);
#pragma omp simd
        for (int column = 0; column < columns; ++column)
          to[column] = adds ? to[column] + results[column] : results[column];
      }
    }
  }
};

struct DenseWeightsLoops {
  GANGLION_INLINE static void run(const std::byte* bytes, Region region) {
    constexpr int together = 128;  // pixels
    ConvolveArguments arguments;   // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(&arguments, bytes, sizeof arguments);
    const Convolution& shape = arguments.action.shape;
    const PatchSource images = images_in(arguments);
    const int of_a_tap = shape.channels * shape.filters;
    const int depth = (region.end_column - region.first_column) / shape.filters;
    float* part = arguments.views[1].data + std::ptrdiff_t{region.first_row} * arguments.columns + region.first_column;
    const int start = region.first_row * arguments.action.band;
    const int end = std::min(start + arguments.action.band, shape.batch * shape.window.places());
    if (const std::optional<DirectConvolution> direct = as_direct(arguments)) {
      return sum_gradient_directly(*direct, arguments.views[2].data, part - region.first_column,
                                   {region.first_column / of_a_tap, region.end_column / of_a_tap}, {start, end},
                                   widest_vectors());
    }
    ConvolutionRoom& room = convolution_room();
    for (int first = start; first < end; first += together) {
      const int count = std::min(together, end - first);
      const float* patches = images.values + (is_pointwise(shape.window) ? std::ptrdiff_t{first} * depth : 0);
      if (!is_pointwise(shape.window)) {
        aim_forward(room, images, shape.window, region.first_column / of_a_tap, region.end_column / of_a_tap, first,
                    first + count);
        float* copy = at_least_of(room.patches, static_cast<std::size_t>(count) * depth);
        gather_patches(images, room.corners, room.runs, depth, copy);
        patches = copy;
      }
      multiply({patches, 1, depth}, {arguments.views[2].data + std::ptrdiff_t{first} * shape.filters, shape.filters},
               part, shape.filters, {depth, shape.filters, count}, first > start);
    }
  }
};

// Each channel has a filter of its own, so a vector is some channels of one pixel.
struct DepthwiseLoops {
  struct Term {
    const float* pixel;
    const float* weights;
  };

  template <int Lanes>
  GANGLION_INLINE static void add_terms(std::span<const Term> terms, int& first, int channels, float* to, bool adds) {
    for (; first + Lanes <= channels; first += Lanes) {
      std::array<float, Lanes> totals{};
      for (const Term term : terms) {
#pragma omp simd
        for (int i = 0; i < Lanes; ++i) totals[i] += term.pixel[first + i] * term.weights[first + i];
      }
#pragma omp simd
      for (int i = 0; i < Lanes; ++i) to[first + i] = adds ? to[first + i] + totals[i] : totals[i];
    }
  }

  GANGLION_INLINE static void run(const std::byte* bytes, Region region) {
    ConvolveArguments arguments;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(&arguments, bytes, sizeof arguments);
    const Window window = arguments.action.shape.window;
    const bool goes_back = arguments.action.result == ConvolutionPart::images;
    const kernels::InOut<> result = arguments.views[goes_back ? 0 : 2];
    const PatchSource source = goes_back ? maps_in(arguments) : images_in(arguments);
    const PatchSource target = goes_back ? images_in(arguments) : maps_in(arguments);
    const std::ptrdiff_t channels = source.channels;
    std::vector<Term> terms(window.taps());
    for_each_pixel(
        region.first_row, region.end_row, target.height, target.width, [&](int row, int image, int y, int x) {
          Term* end = terms.data();
          const auto add = [&](int tap, int pixel) {
            *end++ = {source.image(image) + pixel * channels, arguments.views[1].data + tap * channels};
          };
          goes_back
              ? window.each_cover(y, x, [&](int tap, int down, int across) { add(tap, down * source.width + across); })
              : window.each_tap(y, x, add);
          int first = 0;
          add_terms<32>({terms.data(), end}, first, source.channels, &result(row, 0), result.overwrite == 0);
          add_terms<8>({terms.data(), end}, first, source.channels, &result(row, 0), result.overwrite == 0);
          add_terms<1>({terms.data(), end}, first, source.channels, &result(row, 0), result.overwrite == 0);
        });
  }
};

struct DepthwiseWeightsLoops {
  GANGLION_INLINE static void run(const std::byte* bytes, Region region) {
    constexpr int longest_run = 256;  // the rounding of one chain of floats grows with its length
    ConvolveArguments arguments;      // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::memcpy(&arguments, bytes, sizeof arguments);
    const Window window = arguments.action.shape.window;
    const PatchSource images = images_in(arguments);
    const std::ptrdiff_t channels = images.channels;
    const int start = region.first_row * arguments.action.band;
    const int end = std::min(start + arguments.action.band, arguments.action.shape.batch * window.places());
    float* part = arguments.views[1].data + std::ptrdiff_t{region.first_row} * arguments.columns;
    float* sums = at_least_of(convolution_room().results, arguments.columns);
    for (int first = start; first < end; first += longest_run) {
      std::fill_n(sums, arguments.columns, 0.0F);
      for_each_pixel(first, std::min(first + longest_run, end), window.y.places, window.x.places,
                     [&](int row, int image, int y, int x) {
                       const float* delta = arguments.views[2].data + row * channels;
                       window.each_tap(y, x, [&](int tap, int pixel) {
                         const float* values = images.image(image) + pixel * channels;
                         float* to = sums + tap * channels;
#pragma omp simd
                         for (int i = 0; i < channels; ++i) to[i] += values[i] * delta[i];
                       });
                     });
      for (int i = 0; i < arguments.columns; ++i) part[i] = first > start ? part[i] + sums[i] : sums[i];
    }
  }
};

}  // namespace

int taps_together(const Convolution& shape) {
  const int taps = shape.window.taps();
  if (shape.is_depthwise()) return taps;
  return even_slice(taps, std::max(1, deepest_patch / shape.channels));
}

CpuLoops convolution_loops(const Convolve& convolve) {
  if (convolve.result == ConvolutionPart::weights)
    return convolve.shape.is_depthwise() ? best_loops<DepthwiseWeightsLoops>() : best_loops<DenseWeightsLoops>();
  return convolve.shape.is_depthwise() ? best_loops<DepthwiseLoops>() : best_loops<DenseConvolutionLoops>();
}

}  // namespace ganglion::cpu
