#include "engine/compiler/bands.hpp"

#include <algorithm>
#include <bit>

namespace ganglion {
namespace {

int band_on_cpu(int rows, int columns, bool may_convolve) {
  if (!may_convolve) return static_cast<int>(std::bit_floor<unsigned>(std::clamp(8192 / columns, 16, 256)));
  // Whole tiles of the microkernels, and enough of them to repay the packing of the weights.
  constexpr int tile = 12;
  constexpr int least_bands = 8;
  const int tiles = std::clamp(512 / columns, 8, 32);
  return tile * static_cast<int>(std::min<std::int64_t>(tiles, ceil_div(rows, std::int64_t{least_bands} * tile)));
}

}  // namespace

int lanes_across(int columns) {
  return static_cast<int>(std::bit_ceil<std::uint64_t>(std::clamp<std::int64_t>(ceil_div(columns, 4), 2, 32)));
}

int band_for(int rows, int columns, bool may_convolve, const Target& target) {
  if (!target.has_blas) return band_on_cpu(rows, columns, may_convolve);
  constexpr int most_values = 8192;  // 32 by 32 results for each warp
  const int width = 4 * lanes_across(columns);
  const int least = std::max(4 * kernels::block_threads / width, may_convolve ? 32 : 1);
  int band = std::min(256, most_values / width);
  while (band > least && 2 * ceil_div(rows, band) * ceil_div(columns, width) < 3L * target.chip.multiprocessors)
    band /= 2;
  return band;
}

bool holds_rows_in_registers(const Command& command) {
  // Fewer rows gain more from sharing a job with thin products and losses.
  constexpr int least_rows = 512;
  constexpr std::int64_t least_values = 1 << 16;
  constexpr int widest = 1024;
  const Launch* launch = command.launch();
  return launch != nullptr && launch->kernel->by_row && launch->kernel->is_pointwise && command.rows >= least_rows &&
         command.work() >= least_values && command.columns > 1 && command.columns <= widest &&
         std::ranges::all_of(command.operands, [&](const Operand& operand) {
           return operand.offset() == 0 && (operand.width == command.columns || operand.width == 1);
         });
}

bool needs_bands(const Command& command) {
  return command.convolve() != nullptr || command.band_sum() != nullptr || command.converts();
}

WeightsTiling WeightsTiling::of(const Convolution& shape) {
  const int across = shape.filters <= 16 ? 2 : 4;
  const std::int64_t all_slabs = ceil_div(shape.window.taps() * ceil_div(shape.channels, 4), 8);
  const std::int64_t down = ceil_div(all_slabs, across == 2 ? 3 : 2);  // more would not fit in the registers
  return {static_cast<int>(ceil_div(all_slabs, down)), across,
          static_cast<int>(down * ceil_div(shape.filters, 8L * across))};
}

int depthwise_taps_together(const kernels::Window& window) {
  constexpr int most = 13;
  return window.taps() <= most ? window.taps() : window.x.size <= most ? window.x.size : 1;
}

int band_for_weights(const Convolution& shape, const Target& target) {
  constexpr std::int64_t most_partial_values = std::int64_t{1} << 22U;
  const std::int64_t pixels = std::int64_t{shape.batch} * shape.window.places();
  const std::int64_t weights = shape.work() / pixels;
  const std::int64_t most_bands = std::max<std::int64_t>(1, most_partial_values / weights);
  std::int64_t bands = std::min<std::int64_t>(32, ceil_div(pixels, 512));
  std::int64_t grain = 32;
  if (target.has_blas) {
    const int lanes = lanes_across(shape.filters);
    const std::int64_t tiles = shape.is_depthwise() ? ceil_div(shape.filters, 4L * lanes) *
                                                          (shape.window.taps() / depthwise_taps_together(shape.window))
                                                    : WeightsTiling::of(shape).tiles;
    bands = std::max<std::int64_t>(1, 2L * target.chip.multiprocessors / tiles);
    grain = shape.is_depthwise() ? kernels::block_threads / lanes : 64;
  }
  return static_cast<int>(grain * ceil_div(ceil_div(pixels, std::min(bands, most_bands)), grain));
}

}  // namespace ganglion
