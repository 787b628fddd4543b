// With `precision: bf16`, the results of large products, convolutions and attention are stored in bf16, and so is what
// layers compute from them. A block stays in floats if any other command uses it, such as a loss, a formula or an
// optimiser, or if it outlives the step. The libraries get rounded copies of such factors. All arithmetic between a
// load and a store is in floats.
#include <algorithm>

#include "engine/compiler/bands.hpp"
#include "engine/compiler/passes/adaptation.hpp"
#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/passes/shadows.hpp"
#include "engine/compiler/resident/passes.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion {
namespace {

constexpr int values_of_a_unit = 8;  // tensor cores want rows of whole units of 16 bytes

bool is_product_for_bf16(const Command& command) {
  constexpr int shortest_side = 32;  // with a shorter one, rounding the factors takes longer than it saves
  return command.is_product() && !command.is_batched_product() && job_kind_of(command) == JobKind::library &&
         std::min({command.rows, command.columns, command.product().depth}) >= shortest_side;
}

bool is_in_units(const Operand& matrix) {
  return matrix.offset() % values_of_a_unit == 0 && matrix.stride() % values_of_a_unit == 0;
}

bool may_be_bf16(const Command& command, const Operand& operand) {
  constexpr int widest_head = 128;  // its tiles then fit on any GPU
  if (command.is_product()) return is_product_for_bf16(command) && is_in_units(operand);
  if (const Convolve* convolve = command.convolve()) return convolve->by_library || operand.name != "weights";
  if (command.band_sum() != nullptr) return operand.reach == Reach::own;
  if (const auto attention = as_attention(command))
    return attention->shape.size <= widest_head && operand.name != "lengths" && operand.name != "log_totals";
  if (command.launch() == nullptr || !command.launch()->kernel->allows_bf16) return false;
  if (command.is_by_element()) return operand.reach == Reach::own || operand.is_strided;
  return holds_rows_in_registers(command) && operand.reach == Reach::own && operand.width == command.columns;
}

BlockSet choose_bf16_blocks(const Program& program, const std::vector<Block>& blocks) {
  constexpr std::int64_t least_values = 1 << 14;  // a smaller block saves nothing
  BlockSet barred = read_before_written(program);
  BlockSet read;
  for (const Command& command : program) {
    if (resident::is_recording(command)) continue;
    for (const Operand& operand : command.operands) {
      if (!may_be_bf16(command, operand)) barred.insert(operand.block);
      if (!operand.writes()) read.insert(operand.block);
    }
  }
  BlockSet chosen;
  const auto is_chosen = [&](const Operand& operand) { return chosen.contains(operand.block); };
  for (const Command& command : program) {
    const bool multiplies = command.is_product() || command.convolve() != nullptr || as_attention(command);
    if (!multiplies && std::ranges::none_of(command.operands, is_chosen)) continue;
    for (const Operand& operand : command.operands) {
      const Block& block = blocks[operand.block];
      if (operand.writes() && read.contains(operand.block) && !barred.contains(operand.block) && !block.is_carried() &&
          block.size() >= least_values)
        chosen.insert(operand.block);
    }
  }
  return chosen;
}

// Our own kernel takes its factors in pairs if both are in bf16.
bool wants_rounded_weights(const Command& command, const BlockSet& chosen) {
  const Convolve* convolve = command.convolve();
  if (convolve == nullptr || convolve->result == ConvolutionPart::weights || convolve->shape.groups > 1) return false;
  const bool goes_back = convolve->result == ConvolutionPart::images;
  return chosen.contains(command.operand(goes_back ? ConvolutionPart::maps : ConvolutionPart::images).block) &&
         (goes_back ? convolve->shape.filters : convolve->shape.channels) % values_of_a_unit == 0;
}

ShadowForm whole_in_bf16(const Block& block) {
  return {StridedLayout::dense({block.size() / block.shape.back(), block.shape.back()}), ElementType::bf16};
}

// A copy of just the factor, with padded rows. It moves the operand there.
ShadowForm padded_in_bf16(Operand& factor) {
  const bool is_transposed = factor.layout.is_transposed();
  const int rows = factor.layout.axis(0).length;
  const int columns = factor.layout.axis(1).length;
  ShadowForm form{StridedLayout::matrix(is_transposed ? columns : rows, is_transposed ? rows : columns, factor.stride(),
                                        false, factor.offset()),
                  ElementType::bf16, values_of_a_unit};
  factor.layout = StridedLayout::matrix(rows, columns, form.pitch(), is_transposed);
  factor.reach = Reach::anywhere;
  return form;
}

}  // namespace

void store_in_bf16(Program& program, std::vector<Block>& blocks) {
  const BlockSet chosen = choose_bf16_blocks(program, blocks);
  Shadows shadows(blocks, "bf16");
  std::optional<BlockId> rounded_result;  // of the command before, if that was a product
  for (Command& command : program) {
    const bool is_rounded_product = is_product_for_bf16(command);
    const bool is_by_library = command.convolve() != nullptr && command.convolve()->by_library;
    // The library adds a bias only of its result's type.
    const auto addition = as_row_vector_addition(command);
    const bool is_epilogue = addition && addition->target.block == rounded_result;
    const bool rounds_weights = wants_rounded_weights(command, chosen);
    Shadows::Forms forms;
    for (Operand& operand : command.operands) {
      const bool is_factor = is_rounded_product && !operand.writes();
      if (is_factor && !is_in_units(operand)) {
        forms.emplace_back(padded_in_bf16(operand));
      } else if (is_factor || is_by_library || is_epilogue || (rounds_weights && operand.name == "weights") ||
                 (chosen.contains(operand.block) && !resident::is_recording(command))) {
        forms.emplace_back(whole_in_bf16(blocks[operand.block]));
      } else {
        forms.emplace_back();
      }
    }
    rounded_result = is_rounded_product && forms.back() ? std::optional(command.operands.back().block) : std::nullopt;
    shadows.append(std::move(command), forms);
  }
  program = shadows.finish();
}

}  // namespace ganglion
