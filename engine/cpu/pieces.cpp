#include "engine/cpu/pieces.hpp"

#include <algorithm>

namespace ganglion::cpu {
namespace {

// Columns are cut only between whole vectors, since the vector and scalar forms of a function may round differently.
constexpr int column_grain = 32;
constexpr int row_grain = 16;
constexpr int cached_elements = 4096;

int round_up(int value, int grain) { return (value + grain - 1) / grain * grain; }

std::vector<Region> grid(int rows, int columns, int piece_rows, int piece_columns) {
  std::vector<Region> regions;
  for (int row = 0; row < rows; row += piece_rows) {
    for (int column = 0; column < columns; column += piece_columns) {
      regions.push_back({row, std::min(rows, row + piece_rows), column, std::min(columns, column + piece_columns)});
    }
  }
  return regions;
}

// Each cut makes BLAS pack a factor once more, so cut only while there is work to share.
std::vector<Region> divide_product(const Command& product) {
  constexpr std::int64_t least_work = 1'000'000;
  constexpr int enough_pieces = 16;
  constexpr int longest_side = 1024;
  int rows = product.rows;
  int columns = product.columns;
  for (int pieces = 1;; pieces *= 2) {
    const bool shareable = pieces < enough_pieces && product.work() / pieces > least_work;
    const int longest = std::max(rows, columns);
    if ((!shareable && longest <= longest_side) || longest <= column_grain) break;
    if (columns > rows) {
      columns = round_up((columns + 1) / 2, column_grain);
    } else {
      rows = round_up((rows + 1) / 2, row_grain);
    }
  }
  return grid(product.rows, product.columns, rows, columns);
}

}  // namespace

std::vector<Region> divide(const Job& job) {
  if (job.layout == Layout::product || job.layout == Layout::library) return divide_product(job.commands.front());
  int widest = 1;
  for (const Command& command : job.commands) widest = std::max(widest, command.columns);
  const bool has_product = std::ranges::any_of(job.commands, [](const Command& command) { return command.gemm(); });
  const int rows = has_product ? 2 * row_grain : std::max(1, cached_elements / widest);
  return grid(job.rows(), widest, rows, job.layout == Layout::rows ? widest : cached_elements);
}

}  // namespace ganglion::cpu
