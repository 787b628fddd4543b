// Jobs in which a thread takes its elements through every command. It loads all that they read first, so that those
// loads overlap the product, and then works in registers. In a batch of products each matrix has its own tiles, and the
// element commands see their results as one matrix with all the rows.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "engine/cuda/codegen/job_source.hpp"
#include "engine/ir/patterns.hpp"

namespace ganglion::cuda {
namespace {

constexpr BlockId partial_sums = -1;  // of a MatrixTile, in shared memory

// With this many elements a large GPU is full, so a thread may as well take several.
constexpr std::int64_t many_elements = 1 << 17;

// One of the types in kernels/core/tiles.cuh.
struct Tile {
  std::string type;
  std::int64_t thread_blocks;  // for each matrix of a batch
  int shared_floats = 0;
};

Tile element_tile(const Job& job) {
  const std::int64_t elements = std::int64_t{job.rows()} * job.columns();
  const int count = elements >= many_elements ? 4 : elements >= many_elements / 2 ? 2 : 1;
  return {fmt::format("ElementTile<{}, {}, {}, {}>", job.rows(), job.columns(), count, job.threads),
          ceil_div(elements, std::int64_t{count} * job.threads)};
}

Tile vector_tile(const Job& job) {
  const MatrixProduct product = job.commands.front().product();
  const int lanes = product.transpose_b ? 32 : 8;
  return {fmt::format("VectorTile<{}, {}, {}, {}>", matrix_operand_type(product, product.a),
                      matrix_operand_type(product, product.b), lanes, job.threads),
          ceil_div(product.columns, job.threads / lanes)};
}

// The smallest tile that occupies every warp and needs no second wave of thread blocks on a large GPU.
Tile matrix_tile(const Job& job, Precision precision) {
  constexpr int one_wave = 128;
  constexpr int most_fragments = 16;
  constexpr int most_fragments_of_a_warp = 8;
  const MatrixProduct product = job.commands.front().product();
  const int warps = job.threads / kernels::warp_lanes;
  const int most_shared_floats = job.most_shared_bytes / static_cast<int>(sizeof(float));
  const int splits = static_cast<int>(std::bit_floor(std::clamp<unsigned>(product.depth / 32, 1, warps)));
  const int groups = warps / splits;
  int down = 1;
  int across = 1;
  const auto thread_blocks = [&] {
    return ceil_div(product.rows, 16L * down) * ceil_div(product.columns, 8L * across);
  };
  const auto shared_floats = [&](int rows, int columns) { return splits * 16 * rows * (8 * columns + 8); };
  while (down * across < groups || (thread_blocks() * product.batch > one_wave &&
                                    down * across < std::min(most_fragments, groups * most_fragments_of_a_warp))) {
    const bool widen = 16 * down >= product.rows || (8 * across < product.columns && across <= 2 * down);
    if (down * across >= groups &&
        shared_floats(widen ? down : 2 * down, widen ? 2 * across : across) > most_shared_floats)
      break;
    (widen ? across : down) *= 2;
  }
  const int warps_down = std::min(down, groups);
  const int warps_across = groups / warps_down;
  return {fmt::format("MatrixTile<{}, {}, {}, {}, {}, {}, {}, {}>", matrix_operand_type(product, product.a),
                      matrix_operand_type(product, product.b), warps_down, warps_across, down / warps_down,
                      across / warps_across, precision != Precision::fp32, job.threads),
          thread_blocks(), shared_floats(down, across)};
}

// A block that passes through shared memory, from a SpanTile that writes it to one that reads it anywhere.
struct StagedBlock {
  BlockId block = -1;
  std::string pointer;
};

class TileWriter {
 public:
  TileWriter(const Job& job, const JobContext& context, JobSource& source, StagedBlock staged = {})
      : job_(job),
        context_(context),
        source_(source),
        staged_(std::move(staged)),
        batch_(job.commands.front().is_product() ? job.commands.front().product().batch : 1),
        team_(ThreadLayout::whole_team(job.threads)),
        registers_(context) {}

  void write(const Tile& tile, std::span<const Command> commands) {
    Code product;
    Code work;
    for (const Command& command : commands) {
      if (command.is_product()) {
        multiply(command, tile, product, work);
      } else {
        launch(command, work);
      }
    }

    Code& code = source_.code;
    if (batch_ > 1) code.declare("const int", "matrix", fmt::format("block / {}", tile.thread_blocks));
    code.declare(tile.type, "tile", batch_ > 1 ? fmt::format("{{block % {}}}", tile.thread_blocks) : "{block}");
    Code loads;
    Code element;
    Code stores;
    for (const HeldOperands::Held& held : registers_.all()) {
      const BlockId block = held.operand.block;
      std::string value = "0";
      if (held.operand.reads()) {
        const std::string loaded = context_.symbols.add(Symbols::local, context_.blocks[block].address + " loaded");
        code.declare(context_.type(block), loaded + "[tile.count]");
        value = loaded + "[e]";
        loads.load(value, in_memory(held.operand), held.access);
      }
      element.declare(context_.type(block), held.name, value);
      if (block == staged_.block) stores.store("shared[tile.place(e)]", held.name, held.access);
      if (held.is_written && !job_.unstored.contains(block)) {
        stores.store(in_memory(held.operand), held.name, held.access);
        source_.stored.insert(block);
      }
    }
    element.append(work);
    element.append(stores);
    for_each_element(loads);
    code.append(product);
    for_each_element(element);
    source_.shape = {tile.thread_blocks * batch_, job_.threads, tile.shared_floats * static_cast<int>(sizeof(float))};
  }

 private:
  void multiply(const Command& command, const Tile& tile, Code& product, Code& work) {
    const MatrixProduct matrices = command.product();
    Operand result = matrices.result;
    result.reach = Reach::own;
    // A VectorTile leaves each sum with the thread that needs it.
    const MemoryAccess sums{
        .buffer = partial_sums, .writes = true, .scope = tile.shared_floats > 0 ? team_.scope() : SyncScope::thread};
    product.call("tile.multiply",
                 {"{" + matrix_start(matrices.a) + "}", "{" + matrix_start(matrices.b) + "}", "shared"},
                 {scattered_access(matrices.a, team_), scattered_access(matrices.b, team_), sums});
    const std::string name = hold(result);
    work.load(name, (result.reads() ? name + " + " : "") + "tile.result(e, shared)", sums);
  }

  void launch(const Command& command, Code& work) {
    Accesses accesses;
    const std::string kernel = kernel_expression(command, [&](const Operand& operand) -> ViewSource {
      if (operand.reach != Reach::anywhere) return ViewSource::of_register(hold(operand));
      accesses.push_back(scattered_access(operand, team_));
      if (operand.block == staged_.block) return {staged_.pointer, 0, 1};
      if (operand.writes()) source_.stored.insert(operand.block);
      return {context_.start(operand), 0, 1};
    });
    work.call(kernel, {"row", "column"}, accesses);
  }

  // All commands of a tile give an element to the same thread.
  std::string hold(const Operand& operand) {
    return registers_.hold(
        operand, operand.reach == Reach::own ? element_access(operand, team_) : scattered_access(operand, team_));
  }

  void for_each_element(const Code& statements) {
    if (statements.empty()) return;
    Code& code = source_.code;
    code.for_each({.counter = "e", .end = "tile.count", .unroll = Loop::fully}, [&] {
      code.if_divergent("tile.has(e)", [&] {
        code.declare("const int", "row",
                     batch_ > 1 ? fmt::format("matrix * {} + tile.row(e)", job_.rows()) : "tile.row(e)");
        code.declare("const int", "column", "tile.column(e)");
        code.append(statements);
      });
    });
  }

  std::string matrix_start(const Operand& operand) const {
    return context_.start(operand) + strided_offset(operand.layout.batch_axes(), "matrix");
  }

  std::string in_memory(const Operand& operand) const {
    if (operand.reach == Reach::own && !operand.layout.batch_axes().empty())
      return fmt::format("({})[tile.row(e) * {} + column]", matrix_start(operand), operand.stride());
    const std::string start = context_.start(operand);
    if (operand.reach == Reach::single) return start + "[0]";
    return operand.stride() == 0 ? start + "[column]" : fmt::format("{}[row * {} + column]", start, operand.stride());
  }

  const Job& job_;
  const JobContext& context_;
  JobSource& source_;
  StagedBlock staged_;
  int batch_;
  ThreadLayout team_;
  HeldOperands registers_;
};

// A thread block makes some planes of images in shared memory, and then pools them.
JobSource plane_job_source(const Job& job, const JobContext& context) {
  const Command& pool = job.commands.back();
  const PlaneReading reading = *as_plane_reading(pool);
  const int planes = reading.planes;
  const std::int64_t all_planes = std::int64_t{job.rows()} * planes;
  const int pixels = job.columns() / planes;
  const std::int64_t enough_elements = all_planes * pixels >= many_elements ? 4 * job.threads : job.threads;
  const int together =
      static_cast<int>(std::max<std::int64_t>(1, enough_elements / std::max(pixels, pool.columns / planes)));
  const StagedBlock images{reading.source.block, context.variable(Symbols::shared, reading.source.block)};
  JobSource source;
  const auto stage = [&](std::span<const Command> commands) {
    const int columns = commands.front().columns;
    const Tile tile{
        fmt::format("SpanTile<{}, {}, {}, {}>", job.rows(), columns, together * (columns / planes), job.threads),
        ceil_div(all_planes, together), together * pixels};
    TileWriter(job, context, source, images).write(tile, commands);
  };
  source.code.scope([&] { stage(std::span(job.commands).first(job.commands.size() - 1)); });
  source.code.comment("Where all images would start, for the planes of this thread block to fall on `shared`.");
  source.code.declare("const float*", images.pointer, fmt::format("shared - block * {}", together * pixels));
  stage({&pool, 1});
  return source;
}

}  // namespace

JobSource tile_job_source(const Job& job, const JobContext& context) {
  if (job.kind == JobKind::planes) return plane_job_source(job, context);
  const Command& first = job.commands.front();
  const Tile tile = !first.is_product() ? element_tile(job)
                    : first.rows == 1   ? vector_tile(job)
                                        : matrix_tile(job, context.precision);
  JobSource source;
  TileWriter(job, context, source).write(tile, job.commands);
  return source;
}

}  // namespace ganglion::cuda
