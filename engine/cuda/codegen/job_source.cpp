#include "engine/cuda/codegen/job_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include "engine/cuda/codegen/printer.hpp"

namespace ganglion::cuda {
namespace {

// A field's type is unknown here, so this only guesses which way of writing its bits will read best.
std::string bits_literal(std::uint32_t word) {
  const auto number = std::bit_cast<float>(word);
  if (std::isnormal(number)) return fmt::format("Bits{{{:#x}/*{}*/}}", word, number);
  return word >> 31U == 0 ? fmt::format("Bits{{{}}}", word) : fmt::format("Bits{{{:#x}}}", word);
}

std::string view_literal(const Operand& operand, ViewSource view) {
  if (operand.is_strided && view.step != 0) {
    const std::span<const StridedAxis> axes = operand.layout.axes;
    view = {fmt::format("{}{} + column * {}", view.pointer, strided_offset(axes.first(axes.size() - 1), "row"),
                        axes.back().stride),
            0, 0};
  }
  return fmt::format("{{{}, {}, {}, {:d}}}", view.pointer, view.stride, view.step, operand.access == Access::write);
}

}  // namespace

std::string JobSource::allocate_shared(std::int64_t floats) {
  std::string address = plus("shared", shape.shared_bytes / std::int64_t{sizeof(float)});
  shape.shared_bytes += static_cast<int>(floats * sizeof(float));
  return address;
}

const char* JobContext::type(BlockId block) const { return type_of(blocks[block]); }

std::string JobContext::start(const Operand& operand) const { return plus(pointer(operand.block), operand.offset()); }

const char* type_of(const Block& block) {
  switch (block.type) {
    case ElementType::f32: return "float";
    case ElementType::bf16: return "Bf16";
    case ElementType::u8: return "Byte";
    case ElementType::i32: return "int";
    default: return "Long";
  }
}

std::string tasks_of(std::span<const Command> commands) {
  std::vector<std::string_view> tasks;
  for (const Command& command : commands) {
    if (std::ranges::find(tasks, command.task) == tasks.end()) tasks.emplace_back(command.task);
  }
  return fmt::format("{}", fmt::join(tasks, ", "));
}

std::string plus(const std::string& pointer, std::int64_t offset) {
  return offset == 0 ? pointer : fmt::format("({} + {})", pointer, offset);
}

std::string kernel_expression(const Command& command, const Views& view_of) {
  const Launch& launch = *command.launch();
  std::vector<std::string> fields;
  std::string_view name;
  for (const Field& field : launch.kernel->fields) {
    // A struct of values has several fields with one name.
    const bool is_first = std::exchange(name, field.name) != field.name;
    std::string& text = fields.emplace_back(is_first ? fmt::format("/*{}=*/", identifier_part(name)) : "");
    const auto operand = std::ranges::find(command.operands, field.position, &Operand::position);
    if (field.is_view) {
      text += operand == command.operands.end() ? "{}" : view_literal(*operand, view_of(*operand));
    } else {
      std::uint32_t word = 0;
      std::memcpy(&word, &launch.arguments[field.position], sizeof word);
      text += bits_literal(word);
    }
  }
  return fmt::format("{}{{{}}}", launch.kernel->name, fmt::join(fields, ", "));
}

std::string matrix_operand_type(const MatrixProduct& product, const Operand& operand, std::optional<int> stride) {
  const bool is_a = &operand == &product.a;
  const int row_stride = stride.value_or(operand.stride());
  const bool is_aligned =
      operand.offset() % 4 == 0 && row_stride % 4 == 0 && product.depth % 4 == 0 &&
      (!operand.timed || operand.width % 4 == 0) &&
      std::ranges::all_of(operand.layout.batch_axes(), [](const StridedAxis& axis) { return axis.stride % 4 == 0; });
  return fmt::format("MatrixOperand<{}, {}, {}, {}, {}>", is_a ? product.rows : product.columns, product.depth,
                     row_stride, is_a ? !product.transpose_a : product.transpose_b, is_aligned);
}

std::string strided_offset(std::span<const StridedAxis> axes, const std::string& number) {
  std::string offset;
  int inner_elements = 1;
  for (std::size_t axis = axes.size(); axis-- > 0; inner_elements *= axes[axis].length) {
    if (axes[axis].stride == 0) continue;
    offset += fmt::format(" + {} / {} % {} * {}", number, inner_elements, axes[axis].length, axes[axis].stride);
  }
  return offset;
}

std::string HeldOperands::hold(const Operand& operand, const MemoryAccess& access) {
  const auto place = [](const Operand& use) {
    return std::tuple(use.block, use.reach, use.offset(), use.stride(),
                      use.is_strided ? use.layout.axes : StridedAxes{}, use.rotation);
  };
  auto held = std::ranges::find_if(held_, [&](const Held& other) { return place(other.operand) == place(operand); });
  if (held == held_.end())
    held = held_.insert(held, {context_.variable(Symbols::local, operand.block), operand, access, false});
  held->is_written = held->is_written || operand.writes();
  return held->name;
}

void for_each_column(Code& code, std::int64_t columns, int threads, const Code::Body& body) {
  code.for_each({.counter = "first", .end = std::to_string(columns), .step = threads, .unroll = 4}, [&] {
    code.declare("const int", "column", "first + threadIdx.x");
    code.if_divergent(fmt::format("column < {}", columns), body);
  });
}

void launch_on_row(Code& code, const Command& command, int threads, const Views& view_of) {
  const std::string kernel = kernel_expression(command, view_of);
  const Accesses accesses = accesses_of(command, ThreadLayout::whole_team(threads));
  if (command.is_by_element()) {
    for_each_column(code, command.columns, threads, [&] { code.call(kernel, {"row", "column"}, accesses); });
  } else {
    code.call(kernel, {fmt::format("Team::of({})", threads), "row", std::to_string(command.columns)}, accesses);
  }
}

StagedRow::StagedRow(const JobContext& context, BlockId block, int length, int threads)
    : name_(context.variable(Symbols::local, block)), block_(block), length_(length), threads_(threads) {}

void StagedRow::declare(Code& code) const { code.declare(fmt::format("StagedRow<{}, {}>", length_, threads_), name_); }
void StagedRow::load(Code& code, const std::string& from) const { code.call(name_ + ".load", {from}, {access(false)}); }
void StagedRow::store(Code& code, const std::string& to) const { code.call(name_ + ".store", {to}, {access(true)}); }

// A thread moves the values that an element command would give it.
MemoryAccess StagedRow::access(bool writes) const {
  return {.buffer = block_,
          .writes = writes,
          .scope = ThreadLayout::whole_team(threads_).scope(),
          .thread_of_value = Owners{.threads = threads_}};
}

}  // namespace ganglion::cuda
