// A sum down the columns of a tall matrix, such as a batch norm's or a bias's gradient, would read the matrix once
// more, and against its grain. As a BandSum it joins the job that makes the matrix.
#include <algorithm>

#include "engine/compiler/bands.hpp"
#include "engine/compiler/passes/adaptation.hpp"
#include "engine/compiler/resident/rewriting.hpp"

namespace ganglion {
namespace {

class BandSummer {
 public:
  BandSummer(std::vector<Block>& blocks, const Target& target, bool may_convolve)
      : blocks_(blocks), target_(target), may_convolve_(may_convolve) {}

  Program rewrite(Program program) {
    for (Command& command : program) {
      if (sums_columns(command)) {
        append_for_channels(command);
      } else if (multiplies_by_ones(command)) {
        append_for_product(command);
      } else {
        read_new_parts(command);
        result_.push_back(std::move(command));
      }
    }
    return std::move(result_);
  }

 private:
  struct Parts {
    BlockId block;
    int count;
  };

  // On a GPU a short sum shares a phase with the sum of its parts, which is worth more.
  bool sums_columns(const Command& command) const {
    if (command.launch() == nullptr || command.launch()->kernel != &kernel_info<kernels::SumChannel>()) return false;
    const kernels::Channels channels = command.launch()->as<kernels::SumChannel>().channels;
    return channels.inner == 1 && channels.outer >= (target_.has_blas ? 512 : 16);
  }

  // The CPU's own product reads along the rows already.
  bool multiplies_by_ones(const Command& command) const {
    constexpr int least_rows = 2048;
    if (!target_.has_blas || !command.is_product() || command.is_batched_product()) return false;
    const MatrixProduct product = command.product();
    return blocks_[product.a.block].is_all_ones && product.rows == 1 && product.depth >= least_rows &&
           product.b.covers_block && !product.transpose_b && product.result.covers_block;
  }

  Operand matrix_of(const Operand& whole, std::string_view name, int rows, int columns, int stride) const {
    Operand operand =
        resident::element_operand(whole.block, StridedLayout::matrix(rows, columns, stride), Access::read, blocks_);
    operand.name = name;
    return operand;
  }

  Parts append_sum(const std::string& task, kernels::ChannelTerm term, int rows, int columns,
                   std::vector<Operand> operands, const std::string& address) {
    const int band = band_for(rows, columns, may_convolve_, target_);
    const std::int64_t count = ceil_div(rows, band);
    const Shape shape{columns, count * (term == kernels::ChannelTerm::moments ? kernels::moment_count : 1)};
    const auto parts = static_cast<BlockId>(blocks_.size());
    blocks_.push_back({.address = address + " (in bands)", .role = Role::scratch, .shape = shape});
    operands.push_back({.name = "parts",
                        .block = parts,
                        .access = Access::write,
                        .layout = StridedLayout::dense({element_count(shape)}),
                        .covers_block = true});
    result_.push_back({task, rows, columns, std::move(operands), BandSum{term, band}});
    return {parts, static_cast<int>(count)};
  }

  Operand rows_of(Parts parts) const {
    return resident::element_operand(parts.block, StridedLayout::dense(blocks_[parts.block].shape), Access::read,
                                     blocks_);
  }

  void append_for_channels(const Command& command) {
    const auto kernel = command.launch()->as<kernels::SumChannel>();
    const auto [rows, columns, inner] = kernel.channels;
    std::vector<Operand> operands;
    for (const Operand& operand : command.operands) {
      if (!operand.writes())
        operands.push_back(matrix_of(operand, operand.name, rows, columns, operand.name == "centre" ? 0 : columns));
    }
    const BlockId parts = command.operand("parts")->block;
    replaced_[parts] =
        append_sum(command.task, kernel.kind, rows, columns, operands, std::string(blocks_[parts].address));
  }

  void append_for_product(const Command& command) {
    const MatrixProduct product = command.product();
    const Parts parts = append_sum(command.task, kernels::ChannelTerm::value, product.depth, product.columns,
                                   {matrix_of(product.b, "values", product.depth, product.columns, product.columns)},
                                   std::string(blocks_[product.result.block].address));
    const Operand total = resident::element_operand(product.result.block, resident::affine(0, product.columns, 1, 1, 1),
                                                    product.result.access, blocks_);
    result_.push_back(resident::make_launch(command.task, Launch::of(kernels::AddParts{}), product.columns, parts.count,
                                            {rows_of(parts), std::nullopt, total}));
  }

  void read_new_parts(Command& command) {
    for (Operand& operand : command.operands) {
      const auto found = replaced_.find(operand.block);
      if (found == replaced_.end()) continue;
      if (operand.writes()) {
        replaced_.erase(found);
      } else if (command.launch() != nullptr && operand.name == "parts") {
        Operand parts = rows_of(found->second);
        parts.name = operand.name;
        parts.position = operand.position;
        operand = std::move(parts);
        command.columns = found->second.count;
      }
    }
  }

  std::vector<Block>& blocks_;
  const Target& target_;
  bool may_convolve_;
  std::map<BlockId, Parts> replaced_;
  Program result_;
};

}  // namespace

void sum_in_bands(Program& program, std::vector<Block>& blocks, const Target& target) {
  const bool may_convolve =
      std::ranges::any_of(program, [](const Command& command) { return command.convolve() != nullptr; });
  program = BandSummer(blocks, target, may_convolve).rewrite(std::move(program));
}

}  // namespace ganglion
