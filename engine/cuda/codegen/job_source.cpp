#include "engine/cuda/codegen/job_source.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "engine/model/plugins.hpp"
#include "kernels/core/embedded.hpp"

namespace ganglion::cuda {
namespace {

// How far the element of `row` and `column` lies from a strided operand's first.
std::string strided_index(const StridedLayout& layout) {
  std::string index = fmt::format("column * {}", layout.axis(-1).stride);
  int rows_of_a_step = 1;
  for (int axis = layout.rank() - 2; axis >= 0; rows_of_a_step *= layout.axes[axis--].length) {
    const auto [length, stride] = layout.axes[axis];
    if (stride != 0) index += fmt::format(" + row / {} % {} * {}", rows_of_a_step, length, stride);
  }
  return index;
}

}  // namespace

std::string with_kernel_headers(const std::string& definitions) {
  std::string includes;
  for (const kernels::EmbeddedFile& header : kernels::embedded_headers())
    includes += fmt::format("#include \"{}\"\n", header.name);
  return includes + plugin_kernel_source() + "namespace ganglion::kernels {\n" + definitions + "}\n";
}

const char* type_of(const Block& block) {
  const ElementType type = block.type;
  return type == ElementType::f32    ? "float"
         : type == ElementType::bf16 ? "Bf16"
         : type == ElementType::u8   ? "Byte"
         : type == ElementType::i32  ? "int"
                                     : "Long";
}

std::string JobContext::start(const Operand& operand) const {
  return operand.offset() == 0 ? pointer(operand.block)
                               : fmt::format("({} + {})", pointer(operand.block), operand.offset());
}

std::string kernel_expression(const Command& command, const std::function<std::string(const Operand&)>& view) {
  const Launch& launch = *command.launch();
  std::vector<std::string> fields;
  for (const Field& field : launch.kernel->fields) {
    const auto operand = std::ranges::find(command.operands, field.position, &Operand::position);
    if (!field.is_view) {
      std::uint32_t word = 0;
      std::memcpy(&word, &launch.arguments[field.position], sizeof word);
      fields.push_back(fmt::format("Bits{{{:#x}}}", word));
    } else if (operand == command.operands.end()) {
      fields.emplace_back("{}");
    } else if (operand->is_strided) {
      fields.push_back(fmt::format("{{start_of({}) + ({}), 0, 0, {:d}}}", view(*operand),
                                   strided_index(operand->layout), operand->access == Access::write));
    } else {
      fields.push_back(fmt::format("{{{}, {:d}}}", view(*operand), operand->access == Access::write));
    }
  }
  return fmt::format("{}{{{}}}", launch.kernel->name, fmt::join(fields, ", "));
}

std::string row_call(const Command& command, const std::function<std::string(const Operand&)>& view) {
  const std::string kernel = kernel_expression(command, view);
  if (!command.is_by_element()) return fmt::format("{}(Team{{}}, row, {});\n", kernel, command.columns);
  return fmt::format("Team{{}}.each({}, [&](int column) {{ {}(row, column); }});\n", command.columns, kernel);
}

std::string matrix_operand_type(const Command& product, int operand) {
  const MatrixProduct gemm = product.product();
  const Operand& factor = product.operands[operand];
  const bool aligned = factor.offset() % 4 == 0 && factor.stride() % 4 == 0 && gemm.depth % 4 == 0 &&
                       (!factor.timed || factor.width % 4 == 0);
  return fmt::format("MatrixOperand<{}, {}, {}, {}, {}>", operand == 0 ? product.rows : product.columns, gemm.depth,
                     factor.stride(), operand == 0 ? !gemm.transpose_a : gemm.transpose_b, aligned);
}

}  // namespace ganglion::cuda
