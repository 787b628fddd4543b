#include "engine/ir/commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "engine/ir/strided_operands.hpp"
#include "kernels/core/basic.hpp"
#include "kernels/core/convert.hpp"

namespace ganglion {
namespace {

BlockId block_in(const AnyView& view) { return static_cast<BlockId>(std::bit_cast<std::intptr_t>(view.data) - 1); }

Operand whole_operand(std::string_view name, const BlockRef& block, Access access) {
  return {.name = name,
          .block = block.id(),
          .type = block.type(),
          .access = access,
          .layout = StridedLayout::dense({block.size()}),
          .covers_block = true};
}

}  // namespace

ViewArgument Commands::view(const TensorView& values) { return {remember(values)}; }

int Commands::remember(const TensorView& values) {
  if (values.time && values.time->length > 1 && values.time->length != steps_) {
    throw std::logic_error(fmt::format("{}: {} has {} time steps, and the loop around it {}", task_,
                                       blocks_.at(values.block).address, values.time->length, steps_));
  }
  views_.push_back(values);
  return static_cast<int>(views_.size()) - 1;
}

Operand Commands::operand_of_block(const Command& command, const Field& field, const AnyView& view) const {
  const Block& block = blocks_.at(block_in(view));
  const KernelInfo& kernel = *command.launch()->kernel;
  const int size = static_cast<int>(std::min(block.size(), largest_block));
  const int offset = view.stride;
  Operand operand{.block = block_in(view), .type = block.type, .access = field.access, .reach = field.reach};
  switch (field.reach) {
    case Reach::single: operand.layout = {offset, {}}; break;
    case Reach::anywhere:
      operand.layout = {offset, {{size - offset, 1}}};
      operand.covers_block = field.access == Access::write && offset == 0;
      break;
    case Reach::column:
      operand.layout = StridedLayout::matrix(command.rows, size - offset, 0, false, offset);
      operand.width = size;
      break;
    case Reach::own: {
      const int stride = static_cast<int>(block.size() / command.rows);
      operand.timed = view.overwrite != 0 && steps_ > 1;
      operand.width = stride / (operand.timed ? steps_ : 1);
      const int touched = kernel.by_row ? operand.width : command.columns;
      if (block.size() % command.rows != 0 || offset + touched > operand.width) {
        throw std::logic_error(fmt::format(
            "{}: {} over {} x {} does not fit {} {}, since its view '{}' needs a row of that block for each launched "
            "row",
            task_, kernel.name, command.rows, command.columns, block.address, shape_text(block.shape), field.name));
      }
      operand.layout = StridedLayout::matrix(command.rows, touched, stride, false, offset);
      operand.covers_block = touched == stride;
    }
  }
  return operand;
}

Operand Commands::operand_of_view(const Command& command, const Field& field, const TensorView& view,
                                  const Shape& shape) const {
  const KernelInfo& kernel = *command.launch()->kernel;
  Operand operand = as_own_elements(operand_of(task_, view.broadcast_to(shape), field.access, blocks_),
                                    blocks_[view.block].size(), steps_);
  if (kernel.by_row && (operand.reach != Reach::own || operand.width != command.columns)) {
    throw std::logic_error(fmt::format("{}: {} runs by rows, so '{}' must be whole rows of {}", task_, kernel.name,
                                       field.name, blocks_[view.block].address));
  }
  return operand;
}

void Commands::append_launch(Launch launch, const Shape& shape) {
  const std::int64_t columns = shape.empty() ? 1 : shape.back();
  const std::int64_t rows = shape.empty() ? 1 : element_count({shape.begin(), shape.end() - 1});
  const KernelInfo& kernel = *launch.kernel;
  Command command{task_, static_cast<int>(rows), static_cast<int>(columns), {}, std::move(launch)};
  bool has_views = false;
  for (const Field& field : kernel.fields) {
    if (!field.is_view) continue;
    AnyView view{};
    std::memcpy(&view, &command.launch()->arguments[field.position], sizeof view);
    if (view.data == nullptr) continue;
    const bool is_tensor_view = view.step == 0;
    Operand operand = is_tensor_view ? operand_of_view(command, field, views_.at(block_in(view)), shape)
                                     : operand_of_block(command, field, view);
    if (operand.type != field.type) {
      throw std::logic_error(fmt::format("{}: '{}' of {} is of {}, but {} holds {}", task_, field.name, kernel.name,
                                         name_of(field.type), blocks_[operand.block].address, name_of(operand.type)));
    }
    operand.name = field.name;
    operand.position = field.position;
    has_views = has_views || is_tensor_view;
    command.operands.push_back(std::move(operand));
  }
  for (auto later = command.operands.begin(); has_views && later != command.operands.end(); ++later) {
    for (const Operand& earlier : std::span(command.operands.begin(), later)) {
      const bool is_in_place =
          earlier.reach == Reach::own && later->reach == Reach::own && earlier.layout == later->layout;
      if (!is_in_place) require_apart(task_, earlier, *later, blocks_);
    }
  }
  program_.push_back(std::move(command));
}

void Commands::convolve(const Convolve& convolve, const BlockRef& images, const BlockRef& weights,
                        const BlockRef& maps) {
  std::vector<Operand> operands{whole_operand("images", images, Access::read),
                                whole_operand("weights", weights, Access::read),
                                whole_operand("maps", maps, Access::read)};
  operands.at(static_cast<std::size_t>(convolve.result)).access = Access::add;
  require_floats(task_, operands, blocks_);
  program_.push_back({task_, convolve.shape.batch, convolve.shape.filters, operands, convolve});
}

void Commands::host(const std::vector<BlockRef>& inputs, const std::vector<BlockRef>& outputs,
                    std::function<void(std::span<Array>)> function) {
  Command command{task_, 1, 1, {}, Host{std::move(function)}};
  for (const BlockRef& input : inputs) command.operands.push_back(whole_operand("input", input, Access::read));
  for (const BlockRef& output : outputs) command.operands.push_back(whole_operand("output", output, Access::write));
  program_.push_back(std::move(command));
}

void Commands::sum_over_ranks(Ranks& ranks, const std::vector<BlockRef>& blocks) {
  Command command{task_, 1, 1, {}, AllReduce{&ranks}};
  for (const BlockRef& block : blocks) command.operands.push_back(whole_operand("sum", block, Access::update));
  require_floats(task_, command.operands, blocks_);
  program_.push_back(std::move(command));
}

void Commands::clear(const BlockRef& block) {
  switch (block.type()) {
    case ElementType::bf16: return launch(kernels::ClearBf16{block}, block);
    case ElementType::u8: return launch(kernels::ClearByte{block}, block);
    case ElementType::i32: return launch(kernels::ClearInt{block}, block);
    case ElementType::i64: return launch(kernels::ClearLong{block}, block);
    default: return launch(kernels::Clear{block}, block);
  }
}

void Commands::copy(const BlockRef& from, const BlockRef& to, int rows, int columns) {
  launch(kernels::Copy{.input = from, .output = to}, rows, columns);
}

void Commands::copy(const TensorView& from, const TensorView& to) {
  const ElementType source = blocks_.at(from.block).type;
  const ElementType target = blocks_.at(to.block).type;
  if (source == ElementType::f32 && target == source) return launch(kernels::Copy{view(from), view(to)}, to.shape());
  using kernels::Bf16, kernels::Byte, kernels::Long;
#define GANGLION_TRY_CONVERSION(Name, From, To)                             \
  if (source == element_type_of<From>() && target == element_type_of<To>()) \
    return launch(kernels::Name{view(from), view(to)}, to.shape());
  GANGLION_CONVERSIONS(GANGLION_TRY_CONVERSION)
#undef GANGLION_TRY_CONVERSION
  throw std::logic_error(fmt::format("{}: no kernel converts {} to {}; copy through a block of f32", task_,
                                     name_of(source), name_of(target)));
}

void Commands::repeat(int steps, bool reverse, const std::function<void(Commands&)>& body) {
  if (steps == 1) return body(*this);
  Repeat repeat{steps, reverse, {}, {}};
  Commands inner(blocks_, repeat.body, task_, context_);
  inner.steps_ = steps;
  body(inner);
  for (const Command& command : repeat.body) {
    for (const Operand& operand : command.operands) {
      if (operand.timed) repeat.shifts[operand.block] = operand.width;
    }
  }
  // A turn moves the start of a whole block, and with it every view of that block.
  for (const TensorView& view : inner.views_) {
    const auto shift = repeat.shifts.find(view.block);
    const auto moves_alike = [&](const Operand& operand) {
      return operand.block != view.block || (operand.timed && operand.width == shift->second);
    };
    if (shift != repeat.shifts.end() && !std::ranges::all_of(repeat.body, [&](const Command& command) {
          return std::ranges::all_of(command.operands, moves_alike);
        })) {
      throw std::logic_error(
          fmt::format("{}: in a loop, all views of {} must move alike in time", task_, blocks_[view.block].address));
    }
  }
  program_.push_back(make_repeat(task_, std::move(repeat)));
}

}  // namespace ganglion
