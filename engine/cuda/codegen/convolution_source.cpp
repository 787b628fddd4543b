#include "engine/cuda/codegen/convolution_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/compiler/bands.hpp"

namespace ganglion::cuda {
namespace {

constexpr int warps_of_a_band = kernels::block_threads / kernels::warp_lanes;

std::string slide_literal(kernels::Slide slide) {
  return fmt::format("{{{}, {}, {}, {}, {}, {}}}", slide.length, slide.places, slide.size, slide.stride, slide.dilation,
                     slide.padding);
}

// The source and the weights are both in bf16 then.
bool is_in_pairs(const Command& command) { return command.operand(ConvolutionPart::weights).type == ElementType::bf16; }

std::string as_words(const std::string& pointer) { return fmt::format("reinterpret_cast<const float*>({})", pointer); }

int words_of_a_pixel(const Command& command) {
  const Convolve& convolve = *command.convolve();
  return (convolve.result == ConvolutionPart::images ? convolve.shape.filters : convolve.shape.channels) /
         (is_in_pairs(command) ? 2 : 1);
}

}  // namespace

std::string patches_of(const Command& command, const JobContext& context) {
  const Convolution& shape = command.convolve()->shape;
  const bool goes_back = command.convolve()->result == ConvolutionPart::images;
  const BlockId source = command.operand(goes_back ? ConvolutionPart::maps : ConvolutionPart::images).block;
  return fmt::format("Patches<{}, {}, {}, {}, {}>{{{}, {{{}, {}}}}}",
                     is_in_pairs(command) ? "float" : context.type(source),
                     shape.batch * (goes_back ? shape.window.pixels() : shape.window.places()),
                     words_of_a_pixel(command), shape.window.taps(), goes_back,
                     is_in_pairs(command) ? as_words(context.pointer(source)) : context.pointer(source),
                     slide_literal(shape.window.y), slide_literal(shape.window.x));
}

// A warp takes about 32 by 32 results, and those that are left over split the depth.
ConvolutionTile convolution_tile(const Command& command, const JobContext& context) {
  constexpr int most_across = 6;
  const Convolve& convolve = *command.convolve();
  const std::int64_t depth = 4L * convolve.shape.window.taps() * ceil_div(words_of_a_pixel(command), 4);
  const std::int64_t fragments = ceil_div(std::min(command.columns, 4 * lanes_across(command.columns)), 8);
  const int warps_across = fragments <= most_across ? 1 : fragments <= 2L * most_across ? 2 : 4;
  const std::int64_t across = ceil_div(fragments, warps_across);
  const int warps_down = std::min(warps_of_a_band / warps_across, convolve.band / (depth < 64 ? 16 : 32));
  return {fmt::format("MatrixTile<decltype({0}), MatrixOperand<{1}, {2}, {2}, true, true>, {3}, {4}, {5}, {6}, {7}, "
                      "{8}, true, {9}>",
                      patches_of(command, context), command.columns, depth, warps_down, warps_across,
                      convolve.band / 16 / warps_down, across, context.precision != Precision::fp32,
                      kernels::block_threads, is_in_pairs(command)),
          "{" + as_words(context.pointer(command.operand(ConvolutionPart::weights).block)) + "}",
          static_cast<int>(warps_of_a_band / (warps_down * warps_across) * convolve.band * 8 *
                           (across * warps_across + 1))};
}

JobSource weights_gradient_source(const Job& job, const JobContext& context) {
  const Command& command = job.commands.front();
  const Convolution& shape = command.convolve()->shape;
  const int band = command.convolve()->band;
  const BlockId parts = command.operand(ConvolutionPart::weights).block;
  const std::string patches = patches_of(command, context);
  std::vector<std::string> arguments{patches, context.pointer(command.operand(ConvolutionPart::maps).block),
                                     context.pointer(parts), "shared"};
  JobSource source{.shape = {.threads = job.threads, .blocks_per_multiprocessor = 2}, .stored = {parts}};
  if (shape.is_depthwise()) {
    const int lanes = lanes_across(shape.filters);
    const int together = depthwise_taps_together(shape.window);
    arguments.insert(arguments.begin(), "block");
    source.code.call(
        fmt::format("sum_depthwise_weights<BandTile<{}, {}, {}, {}, 1>, {}, {}>", shape.batch * shape.window.places(),
                    shape.filters, band, lanes, band * lanes / kernels::block_threads, together),
        arguments);
    source.shape.thread_blocks = command.rows * ceil_div(shape.filters, 4L * lanes) * (shape.window.taps() / together);
    source.allocate_shared(4L * lanes * warps_of_a_band);
    return source;
  }
  const WeightsTiling tiling = WeightsTiling::of(shape);
  source.code.call(fmt::format("WeightsTile<decltype({}), {}, {}, {}, {}, {}>{{block}}.sum", patches, shape.filters,
                               band, tiling.slabs, tiling.across, context.precision != Precision::fp32),
                   arguments);
  source.shape.thread_blocks = std::int64_t{command.rows} * tiling.tiles;
  source.allocate_shared(32L * warps_of_a_band * (8 * tiling.across + 1));
  return source;
}

}  // namespace ganglion::cuda
