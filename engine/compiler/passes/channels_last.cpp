// Users see an image as planes. A convolution wants the channels of each pixel side by side, since it multiplies them
// with a matrix. That layout spreads from each convolution through every command that can work in it, so a residual
// network changes layout only at its two ends.

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "engine/compiler/bands.hpp"
#include "engine/compiler/passes/adaptation.hpp"
#include "engine/compiler/passes/shadows.hpp"
#include "engine/compiler/resident/rewriting.hpp"
#include "kernels/core/partials.hpp"

namespace ganglion {
namespace {

using kernels::SumChannel;

// How a block divides into planes.
struct Planes {
  int batch;
  int channels;

  bool operator==(const Planes&) const = default;
};

bool sums_channels(const Command& command) {
  return command.launch() != nullptr && command.launch()->kernel == &kernel_info<SumChannel>();
}

// The planes that the command's own sizes tell of, if any.
std::optional<Planes> planes_in(const Command& command) {
  if (sums_channels(command)) {
    const kernels::Channels channels = command.launch()->as<SumChannel>().channels;
    return Planes{channels.outer, channels.count};
  }
  const KernelInfo& kernel = *command.launch()->kernel;
  if (kernel.channels_last == nullptr) return std::nullopt;
  int channels = 0;
  std::memcpy(&channels, &command.launch()->arguments[kernel.channels], sizeof channels);
  return Planes{command.rows, channels};
}

// Its reach in the kernel that takes the launch's place.
Reach reach_with_channels_last(const KernelInfo& kernel, const Operand& operand) {
  if (kernel.channels_last == nullptr) return operand.reach;
  return std::ranges::find(kernel.channels_last().fields, operand.position, &Field::position)->reach;
}

// Empty unless the command can work with the channels of these operands last.
std::vector<const Operand*> images_of(const Command& command) {
  std::vector<const Operand*> images;
  if (command.launch() == nullptr) return images;
  const KernelInfo& kernel = *command.launch()->kernel;
  if (!sums_channels(command) && (kernel.by_row || (!kernel.is_pointwise && kernel.channels_last == nullptr)))
    return {};
  for (const Operand& operand : command.operands) {
    if (operand.reach == Reach::single ||
        (sums_channels(command) && operand.name != "values" && operand.name != "other"))
      continue;
    if (kernel.channels_last != nullptr && reach_with_channels_last(kernel, operand) == Reach::column) continue;
    const bool is_whole = operand.reach == Reach::own
                              ? operand.covers_block
                              : !kernel.is_pointwise && !operand.is_strided && operand.offset() == 0;
    if (!is_whole || operand.timed) return {};
    images.push_back(&operand);
  }
  return images;
}

// Narrower or smaller layers are faster in our own kernels, which fuse with the layers after them.
bool suits_library(const Convolution& shape) {
  constexpr std::int64_t least_work = std::int64_t{1} << 30U;
  constexpr std::int64_t least_channel_pairs = 64L * 64;
  if (shape.groups > 1) return !shape.is_depthwise();
  return shape.work() >= least_work && std::int64_t{shape.channels} * shape.filters >= least_channel_pairs &&
         shape.channels % 4 == 0 && shape.filters % 4 == 0;
}

class ChannelsLast {
 public:
  ChannelsLast(std::vector<Block>& blocks, const Target& target)
      : blocks_(blocks), target_(target), shadows_(blocks, "channels last") {}

  Program rewrite(Program program) {
    spread(program);
    for (Command& command : program) {
      if (command.convolve() != nullptr) {
        append_convolution(std::move(command));
      } else if (const auto found = converted_.find(&command); found != converted_.end()) {
        append_launch(std::move(command), found->second);
      } else {
        shadows_.append(std::move(command));
      }
    }
    return shadows_.finish();
  }

 private:
  void spread(const Program& program) {
    std::multimap<BlockId, const Command*> users;
    std::vector<std::pair<BlockId, Planes>> reached;
    for (const Command& command : program) {
      for (const Operand* image : images_of(command)) users.emplace(image->block, &command);
      if (const Convolve* convolve = command.convolve()) {
        const Convolution& shape = convolve->shape;
        reached.push_back({command.operand(ConvolutionPart::images).block, {shape.batch, shape.channels}});
        reached.push_back({command.operand(ConvolutionPart::maps).block, {shape.batch, shape.filters}});
      }
    }
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const auto [block, planes] = reached[next];
      // With one channel or one pixel the layouts are the same, so the neighbours have no reason to change.
      if (planes.channels == 1 || pixels_of(block, planes) == 1) continue;
      for (auto [user, end] = users.equal_range(block); user != end; ++user) {
        const Command& command = *user->second;
        if (planes_in(command).value_or(planes) != planes || !converted_.emplace(&command, planes).second) continue;
        for (const Operand* image : images_of(command)) reached.emplace_back(image->block, planes);
      }
    }
  }

  int pixels_of(BlockId block, Planes planes) const {
    return static_cast<int>(blocks_[block].size() / planes.batch / planes.channels);
  }

  ShadowForm form_of_images(BlockId block, Planes planes) const {
    const int pixels = pixels_of(block, planes);
    return {{0, {{planes.batch, planes.channels * pixels}, {pixels, 1}, {planes.channels, pixels}}}};
  }

  // With a row for each pixel.
  void make_own(Operand& operand, int channels) const {
    operand.reach = Reach::own;
    operand.layout =
        StridedLayout::matrix(static_cast<int>(blocks_[operand.block].size() / channels), channels, channels);
    operand.width = channels;
  }

  void append_launch(Command command, Planes planes) {
    Shadows::Forms forms(command.operands.size());
    for (const Operand* image : images_of(command))
      forms[image - command.operands.data()] = form_of_images(image->block, planes);
    auto& launch = std::get<Launch>(command.action);
    if (sums_channels(command)) {
      auto kernel = launch.as<SumChannel>();
      command.columns *= kernel.channels.inner;
      kernel.channels = {kernel.channels.outer * kernel.channels.inner, kernel.channels.count, 1};
      launch = Launch::of(kernel);
      return shadows_.append(std::move(command), forms);
    }
    command.rows = static_cast<int>(std::int64_t{command.rows} * command.columns / planes.channels);
    command.columns = planes.channels;
    for (Operand& operand : command.operands) {
      operand.reach = reach_with_channels_last(*launch.kernel, operand);
      if (operand.reach == Reach::own) make_own(operand, planes.channels);
      if (operand.reach != Reach::column) continue;
      operand.layout = StridedLayout::matrix(command.rows, planes.channels, 0);
      operand.width = planes.channels;
    }
    if (launch.kernel->channels_last != nullptr) launch.kernel = &launch.kernel->channels_last();
    shadows_.append(std::move(command), forms);
  }

  // A GPU wants the terms of each sum side by side, and the CPU its results.
  ShadowForm form_of_weights(const Convolve& convolve) const {
    const Convolution& shape = convolve.shape;
    const int count = shape.window.taps();
    const StridedAxis taps{count, 1};
    const StridedAxis channels{shape.channels / shape.groups, count};
    const StridedAxis filters{shape.filters, channels.length * count};
    if (convolve.by_library) return {{0, {filters, taps, channels}}};
    if (shape.is_depthwise() || convolve.result == ConvolutionPart::weights) return {{0, {taps, channels, filters}}};
    const bool goes_back = convolve.result == ConvolutionPart::images;
    if (target_.has_blas)
      return {{0, {goes_back ? channels : filters, taps, goes_back ? filters : channels}}, ElementType::f32, 4};
    // With its taps in reverse, the way back reads its pixels in rising order too.
    if (goes_back) return {{count - 1, {{count, -1}, filters, channels}}};
    return {{0, {taps, channels, filters}}};
  }

  void append_convolution(Command command) {
    auto& convolve = std::get<Convolve>(command.action);
    const Convolution shape = convolve.shape;
    convolve.by_library = convolve.by_library && suits_library(shape);
    Shadows::Forms forms{form_of_images(command.operand(ConvolutionPart::images).block, {shape.batch, shape.channels}),
                         form_of_weights(convolve),
                         form_of_images(command.operand(ConvolutionPart::maps).block, {shape.batch, shape.filters})};
    if (convolve.result == ConvolutionPart::weights && !convolve.by_library)
      return append_gradient_in_bands(std::move(command), std::move(forms));
    Operand& result = command.operands[static_cast<std::size_t>(convolve.result)];
    make_own(result, forms[static_cast<std::size_t>(convolve.result)]->pitch());
    command.rows = result.layout.axis(0).length;
    command.columns = result.width;
    convolve.band = band_for(command.rows, command.columns, true, target_);
    shadows_.append(std::move(command), forms);
  }

  void append_gradient_in_bands(Command command, Shadows::Forms forms) {
    auto& convolve = std::get<Convolve>(command.action);
    const Convolution shape = convolve.shape;
    convolve.band = band_for_weights(shape, target_);
    Operand& weights = command.operands[static_cast<std::size_t>(ConvolutionPart::weights)];
    Operand total = weights;
    make_own(total, shape.filters);
    const auto size = static_cast<int>(blocks_[total.block].size());
    command.rows = static_cast<int>(ceil_div(std::int64_t{shape.batch} * shape.window.places(), convolve.band));
    command.columns = size;
    blocks_.push_back({.address = blocks_[total.block].address + " (in parts)",
                       .role = Role::scratch,
                       .shape = {command.rows, size}});
    weights.block = static_cast<BlockId>(blocks_.size()) - 1;
    weights.access = Access::write;
    weights.layout = StridedLayout::dense({std::int64_t{command.rows} * size});
    Command sum = resident::make_launch(
        command.task,
        Launch::of(kernels::SumPartials{
            .row_stride = shape.filters, .column_stride = 1, .count = command.rows, .partial_stride = size}),
        size / shape.filters, shape.filters, {Operand{.block = weights.block, .layout = weights.layout}, total});
    const std::optional<ShadowForm> of_total = std::exchange(forms[1], std::nullopt);
    shadows_.append(std::move(command), forms);
    shadows_.append(std::move(sum), {std::nullopt, of_total});
  }

  std::vector<Block>& blocks_;
  const Target& target_;
  Shadows shadows_;
  std::unordered_map<const Command*, Planes> converted_;
};

}  // namespace

void put_channels_last(Program& program, std::vector<Block>& blocks, const Target& target) {
  if (std::ranges::none_of(program, [](const Command& command) { return command.convolve() != nullptr; })) return;
  program = ChannelsLast(blocks, target).rewrite(std::move(program));
}

}  // namespace ganglion
