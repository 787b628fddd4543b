#include "engine/cpu/partition.hpp"

#include "engine/compiler/slabs.hpp"
#include "engine/cpu/loop_arguments.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion::cpu {
namespace {

// Columns are cut only between whole vectors, since the vector and scalar forms of a function may round differently.
constexpr int column_grain = 32;
constexpr int row_grain = 4;
constexpr int cached_elements = 4096;

// The edges of about equal pieces, at multiples of the grain.
std::vector<int> edges(int length, std::int64_t pieces, int grain) {
  std::vector<int> all{0};
  for (std::int64_t piece = 1; piece < pieces; ++piece) {
    const auto edge = static_cast<int>((length * piece / pieces + grain / 2) / grain * grain);
    if (edge > all.back() && edge < length) all.push_back(edge);
  }
  all.push_back(length);
  return all;
}

std::vector<Region> grid(const std::vector<int>& rows, const std::vector<int>& columns) {
  std::vector<Region> regions;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    for (std::size_t column = 1; column < columns.size(); ++column)
      regions.push_back({rows[row - 1], rows[row], columns[column - 1], columns[column]});
  }
  return regions;
}

// Neighbours in the list go to one thread. It should get the same rows of a layer's weights in each product.
// The depth is never split: that would let each core keep its weights in a backward product, but is no faster (Zen 3).
std::vector<Region> divide_product(const Command& product, int threads, const std::vector<Block>& blocks) {
  constexpr int longest_side = 256;
  constexpr int least_rows = 24;  // each cut of the rows packs B once more
  const bool is_for_weights = product.product().transpose_a && blocks[product.product().a.block].role != Role::weight;
  // An update streams through the weights and their averages, which long rows let the processor fetch ahead.
  const int widest = product.rows == 1 ? cached_elements : is_for_weights ? 4 * longest_side : longest_side;
  std::int64_t across = ceil_div(product.columns, widest);
  const bool is_wide = product.columns / across > 2 * longest_side;
  std::int64_t down = ceil_div(product.rows, is_wide ? longest_side / 2 : longest_side);
  if (is_for_weights && product.rows >= least_rows * threads) down = ceil_div(down, threads) * threads;
  while (down * across < 8L * threads && down * across % threads != 0) {
    const bool can_cut_columns = product.columns >= (across + 1) * column_grain;
    const bool can_cut_rows = product.rows >= (down + 1) * row_grain;
    if (!can_cut_columns && !can_cut_rows) break;
    const bool cuts_rows = !can_cut_columns || (product.rows / down > 2 * (product.columns / across) && can_cut_rows);
    ++(cuts_rows ? down : across);
  }
  const bool has_whole_panels = product.columns / across >= 4 * column_grain;
  std::vector<Region> regions =
      grid(edges(product.rows, down, row_grain),
           edges(product.columns, across, has_whole_panels && down > 1 ? 2 * column_grain : column_grain));
  if (product.columns > product.rows && !is_for_weights) std::ranges::stable_sort(regions, {}, &Region::first_column);
  return regions;
}

// The rows count through all results. Matrices are cut only if they are large, or too few for the threads.
std::vector<Region> divide_batch(const Command& command, int threads, const std::vector<Block>& blocks) {
  constexpr int groups_of_a_thread = 4;  // so that a thread that is done early can take over some
  const int batch = command.product().batch;
  const std::vector<Region> parts = divide_product(command, static_cast<int>(ceil_div(threads, batch)), blocks);
  if (parts.size() == 1)
    return grid(edges(batch * command.rows, std::min(batch, groups_of_a_thread * threads), command.rows),
                {0, command.columns});
  std::vector<Region> regions;
  for (int top = 0; top < batch * command.rows; top += command.rows) {
    for (const Region& part : parts)
      regions.push_back({top + part.first_row, top + part.end_row, part.first_column, part.end_column});
  }
  return regions;
}

// So that a region is one box of each nest, where a few slabs make up an axis of its rows.
int grain_of(const std::vector<Stage>& stages, int slabs, std::int64_t most) {
  int grain = 1;
  for (const Stage& stage : stages) {
    if (stage.command != nullptr) continue;
    const int each = stage.nest.rows / slabs;
    for (const int period : periods_of(stage.nest)) {
      if (period % each == 0 && period / each <= most) grain = std::max(grain, period / each);
    }
  }
  return grain;
}

std::vector<Region> divide_slabs(const Job& job, const std::vector<Stage>& stages, int slabs, int threads) {
  constexpr int rows_of_a_product = 64;  // which share each value of the second factor
  int widest = 1;
  std::int64_t slab_size = 1;
  int product_rows = 0;  // in a slab
  for (const Command& command : job.commands) {
    const int rows = all_rows_of(command) / slabs;
    widest = std::max(widest, command.columns);
    slab_size = std::max(slab_size, std::int64_t{rows} * command.columns);
    if (command.is_product() && !command.is_batched_product()) product_rows = std::max(product_rows, rows);
  }
  for (const Stage& stage : stages) {
    widest = std::max(widest, stage.nest.columns);
    slab_size = std::max(slab_size, std::int64_t{stage.nest.rows} / slabs * stage.nest.columns);
  }
  const std::int64_t most_slabs =
      std::max<std::int64_t>(1, product_rows > 0 ? rows_of_a_product / product_rows : cached_elements / slab_size);
  const std::int64_t down = ceil_div(ceil_div(slabs, most_slabs), threads) * threads;
  std::int64_t across = runs_by_slabs(job) ? 1 : ceil_div(widest, cached_elements);
  // A few long rows cannot be shared evenly.
  if (!runs_by_slabs(job) && slabs < 4 * threads && slabs % threads != 0) across = ceil_div(across, threads) * threads;
  return grid(edges(slabs, down, product_rows == 1 ? row_grain : grain_of(stages, slabs, slabs / down / 2)),
              edges(widest, across, column_grain));
}

std::vector<int> edges_every(int length, int step) {
  std::vector<int> all;
  for (std::int64_t edge = 0; edge < length; edge += step) all.push_back(static_cast<int>(edge));
  all.push_back(length);
  return all;
}

// Their regions decide the order of sums, so the threads have no say.
std::vector<Region> divide_by_shape(const Job& job) {
  int rows = 1;
  int columns = job.columns();
  for (const Command& command : job.commands) {
    if (command.band_sum() != nullptr) rows = command.band_sum()->band;
    const Convolve* convolve = command.convolve();
    if (convolve != nullptr && job.kind == JobKind::bands) rows = convolve->band;
    if (convolve != nullptr && job.kind == JobKind::solo)
      columns = columns / convolve->shape.window.taps() * taps_together(convolve->shape);
  }
  return grid(edges_every(job.rows(), rows), edges_every(job.columns(), columns));
}

}  // namespace

bool runs_by_slabs(const Job& job) {
  return job.kind == JobKind::rows || tracing::is_light_batch(job.commands.front());
}

Partition divide(const Job& job, const std::vector<Stage>& stages, int threads, const std::vector<Block>& blocks,
                 const Repeat* loop) {
  const Command& first = job.commands.front();
  if (job.kind == JobKind::bands || job.kind == JobKind::solo) return {first.rows, divide_by_shape(job)};
  // Each piece looks at every spike, so more pieces than threads would only repeat that.
  if (job.commands.size() == 1 && delivers_spikes(first))
    return {first.rows, grid(edges(first.rows, threads, 1), {0, first.columns})};
  const int slabs = runs_by_slabs(job) ? slabs_of(job.commands, loop) : all_rows_of(first);
  if (runs_by_slabs(job) || !first.is_product()) return {slabs, divide_slabs(job, stages, slabs, threads)};
  return {slabs,
          first.is_batched_product() ? divide_batch(first, threads, blocks) : divide_product(first, threads, blocks)};
}

}  // namespace ganglion::cpu
