// Jobs in which a thread takes its elements through every command. It loads all that they read first, so that those
// loads overlap the product, and then works in registers.
#include <algorithm>
#include <bit>
#include <tuple>

#include <fmt/format.h>

#include "engine/cuda/codegen/job_source.hpp"
#include "engine/ir/patterns.hpp"
#include "kernels/core/team.hpp"

namespace ganglion::cuda {
namespace {

using kernels::block_threads;

struct Tile {
  std::string type;
  std::int64_t thread_blocks;
  int shared_floats = 0;
};

Tile element_tile(const Job& job) {
  const std::int64_t elements = std::int64_t{job.rows()} * job.columns();
  const int count = elements >= 1 << 17 ? 4 : elements >= 1 << 16 ? 2 : 1;
  return {fmt::format("ElementTile<{}, {}, {}>", job.rows(), job.columns(), count),
          ceil_div(elements, std::int64_t{count} * block_threads)};
}

Tile vector_tile(const Command& product) {
  const int lanes = product.product().transpose_b ? 32 : 8;
  return {
      fmt::format("VectorTile<{}, {}, {}>", matrix_operand_type(product, 0), matrix_operand_type(product, 1), lanes),
      ceil_div(product.columns, block_threads / lanes)};
}

// The smallest tile that occupies every warp and needs no second wave of thread blocks on a large GPU.
Tile matrix_tile(const Command& product, Precision precision) {
  constexpr int warps = block_threads / kernels::warp_lanes;
  constexpr int one_wave = 128;
  constexpr int most_fragments = 16;
  constexpr int most_shared_floats = 10'240;  // of the 12,288 that a kernel may declare
  constexpr int most_fragments_of_a_warp = 8;
  const int splits = static_cast<int>(std::bit_floor(std::clamp<unsigned>(product.product().depth / 32, 1, warps)));
  const int groups = warps / splits;
  int down = 1;
  int across = 1;
  const auto thread_blocks = [&] {
    return ceil_div(product.rows, 16L * down) * ceil_div(product.columns, 8L * across);
  };
  const auto shared_floats = [&](int rows, int columns) { return splits * 16 * rows * (8 * columns + 8); };
  while (down * across < groups ||
         (thread_blocks() > one_wave && down * across < std::min(most_fragments, groups * most_fragments_of_a_warp))) {
    const bool widen = 16 * down >= product.rows || (8 * across < product.columns && across <= 2 * down);
    if (shared_floats(widen ? down : 2 * down, widen ? 2 * across : across) > most_shared_floats) break;
    (widen ? across : down) *= 2;
  }
  const int warps_down = std::min(down, groups);
  const int warps_across = groups / warps_down;
  return {fmt::format("MatrixTile<{}, {}, {}, {}, {}, {}, {}>", matrix_operand_type(product, 0),
                      matrix_operand_type(product, 1), warps_down, warps_across, down / warps_down,
                      across / warps_across, precision != Precision::fp32),
          thread_blocks(), shared_floats(down, across)};
}

class TileJobWriter {
 public:
  // A `staged` block passes through shared memory, from a SpanTile that writes it to one that reads it anywhere.
  TileJobWriter(const Job& job, const JobContext& context, std::optional<BlockId> staged = {})
      : job_(job), context_(context), staged_(staged) {}

  JobSource write(const Tile& tile, std::span<const Command> commands) {
    std::string product;
    std::string body;
    for (const Command& command : commands) {
      if (command.is_product()) {
        product = fmt::format("tile.multiply({{{}}}, {{{}}}, shared);\n", context_.start(command.product().a),
                              context_.start(command.product().b));
        body += fmt::format("  {} {} tile.result(e, shared);\n", hold(command.product().result),
                            command.product().result.reads() ? "+=" : "=");
      } else {
        body += fmt::format("  {}(row, column);\n",
                            kernel_expression(command, [&](const Operand& operand) { return view(operand); }));
      }
    }

    std::string declarations;
    std::string loads;
    std::string copies;
    std::string stores;
    for (const Register& held : registers_) {
      const char* type = context_.type(held.operand.block);
      copies += fmt::format("  {} {} = {};\n", type, held.name, held.operand.reads() ? held.name + "_loaded[e]" : "0");
      if (held.operand.reads()) {
        declarations += fmt::format("{} {}_loaded[tile.count];\n", type, held.name);
        loads += fmt::format("  {}_loaded[e] = {};\n", held.name, element(held.operand));
      }
      if (held.operand.block == staged_) stores += fmt::format("  shared[tile.place(e)] = {};\n", held.name);
      if (held.written && !job_.unstored.contains(held.operand.block)) {
        stores += fmt::format("  {} = {};\n", element(held.operand), held.name);
        source_.stored.insert(held.operand.block);
      }
    }
    source_.code = fmt::format("{} tile{{block}};\n", tile.type) + declarations + for_each_element(loads) + product +
                   for_each_element(copies + body + stores);
    source_.thread_blocks = tile.thread_blocks;
    source_.shared_floats = tile.shared_floats;
    return source_;
  }

 private:
  struct Register {
    std::string name;
    Operand operand;  // its first use
    bool written;
  };

  static std::string for_each_element(const std::string& statements) {
    if (statements.empty()) return "";
    return "#pragma unroll\nfor (int e = 0; e < tile.count; ++e) {\n  if (!tile.has(e)) continue;\n"
           "  const int row = tile.row(e), column = tile.column(e);\n" +
           statements + "}\n";
  }

  std::string element(const Operand& operand) const {
    if (operand.reach == Reach::single) return fmt::format("{}[0]", context_.start(operand));
    return fmt::format("{}[row * {} + column]", context_.start(operand), operand.stride());
  }

  std::string hold(const Operand& operand) {
    const auto place = [](const Operand& use) { return std::tuple(use.block, use.reach, use.offset(), use.stride()); };
    auto held =
        std::ranges::find_if(registers_, [&](const Register& other) { return place(other.operand) == place(operand); });
    if (held == registers_.end())
      held = registers_.insert(held, {fmt::format("v{}", registers_.size()), operand, false});
    held->written = held->written || operand.writes();
    return held->name;
  }

  std::string view(const Operand& operand) {
    if (operand.reach != Reach::anywhere) return fmt::format("&{}, 0, 0", hold(operand));
    if (operand.block == staged_) return "staged, 0, 1";
    if (operand.writes()) source_.stored.insert(operand.block);
    return context_.start(operand) + ", 0, 1";
  }

  const Job& job_;
  const JobContext& context_;
  std::optional<BlockId> staged_;
  std::vector<Register> registers_;
  JobSource source_;
};

JobSource plane_job_source(const Job& job, const JobContext& context) {
  const Command& pool = job.commands.back();
  const PlaneReading reading = *as_plane_reading(pool);
  const int planes = reading.planes;
  const std::int64_t all_planes = std::int64_t{job.rows()} * planes;
  const int pixels = job.columns() / planes;
  const std::int64_t enough_elements = all_planes * pixels >= 1 << 17 ? 4 * block_threads : block_threads;
  const int together =
      static_cast<int>(std::max<std::int64_t>(1, enough_elements / std::max(pixels, pool.columns / planes)));
  const auto stage = [&](std::span<const Command> commands) {
    const int columns = commands.front().columns;
    const Tile tile{fmt::format("SpanTile<{}, {}, {}>", job.rows(), columns, together * (columns / planes)),
                    ceil_div(all_planes, together), together * pixels};
    return TileJobWriter(job, context, reading.source.block).write(tile, commands);
  };
  JobSource source = stage(std::span(job.commands).first(job.commands.size() - 1));
  JobSource pooling = stage({&pool, 1});
  // `staged` is where the whole block would start, for this thread block's planes to fall on `shared`.
  source.code = fmt::format("{{\n{}}}\n__syncthreads();\nconst float* staged = shared - block * {};\n{}", source.code,
                            together * pixels, pooling.code);
  source.stored.merge(pooling.stored);
  return source;
}

}  // namespace

JobSource tile_job_source(const Job& job, const JobContext& context) {
  if (job.kind == JobKind::planes) return plane_job_source(job, context);
  const Command& first = job.commands.front();
  const Tile tile = !first.is_product() ? element_tile(job)
                    : first.rows == 1   ? vector_tile(first)
                                        : matrix_tile(first, context.precision);
  return TileJobWriter(job, context).write(tile, job.commands);
}

}  // namespace ganglion::cuda
