// Jobs in which a thread block takes a band of rows through every command, in registers. It may start with a
// convolution, normalise its rows, sum its columns and go on with those sums, and keep blocks in bf16. See
// kernels/core/bands.cuh.
#include <fmt/format.h>

#include <algorithm>

#include "engine/compiler/bands.hpp"
#include "engine/cuda/codegen/convolution_source.hpp"

namespace ganglion::cuda {
namespace {

struct BandShape {
  int lanes;
  int quads = 1;
  int rows = 0;

  explicit BandShape(const Job& job) : lanes(lanes_across(job.columns())) {
    for (const Command& command : job.commands) {
      if (command.convolve() != nullptr) rows = command.convolve()->band;
      if (command.band_sum() != nullptr) rows = command.band_sum()->band;
      if (sums_whole_columns(command)) lanes = lanes_of_whole_columns;
      if (holds_rows_in_registers(command)) quads = static_cast<int>(ceil_div(job.columns(), 4L * lanes));
    }
    if (rows > 0) return;
    // Several passes keep more loads in flight, once there are thread blocks enough.
    constexpr int enough_blocks = 1024;
    for (rows = 4 * lines(); rows > lines() && thread_blocks(job) < enough_blocks;) rows /= 2;
  }

  int lines() const { return kernels::block_threads / lanes; }
  int width() const { return 4 * lanes * quads; }
  std::int64_t thread_blocks(const Job& job) const {
    return ceil_div(job.rows(), rows) * ceil_div(job.columns(), width());
  }
};

// Writes commands that stay in registers from one to the next.
class BandWriter {
 public:
  BandWriter(const Job& job, BandShape band, const JobContext& context, JobSource& source)
      : job_(job), band_(band), context_(context), registers_(context), source_(source) {}

  void write() {
    for (const Command& command : job_.commands) {
      if (command.convolve() != nullptr) {
        convolve(command);
      } else if (command.band_sum() != nullptr) {
        sum(command);
      } else {
        launch(command);
      }
    }
    write_passes();
    source_.code.append(ending_);
  }

 private:
  void need_shared(int floats) {
    source_.shape.shared_bytes = std::max(source_.shape.shared_bytes, floats * static_cast<int>(sizeof(float)));
  }

  // A row kernel's view of one value for each row.
  bool is_for_rows(const Operand& operand) const {
    return operand.reach == Reach::own && operand.layout.axis(-1).length < job_.columns();
  }

  static bool changes_with_row(const Operand& operand) { return operand.reach == Reach::own || operand.is_strided; }

  // The name of its array of slots.
  std::string hold(const Command& command, const Operand& operand) {
    std::string name = registers_.hold(operand, {.buffer = operand.block});
    value_types_.emplace(name, type_of(Block{.type = command.type_for(operand)}));
    return name;
  }

  // So that a later command of the job sees what it would load.
  void round_results(const Command& command) {
    for (const Operand& operand : command.operands) {
      if (operand.writes() && operand.type != command.type_for(operand))
        work_.call("Tile::round", {hold(command, operand)});
    }
  }

  void convolve(const Command& command) {
    const Convolve& convolve = *command.convolve();
    const std::string result = hold(command, command.operand(convolve.result));
    const std::string weights = context_.pointer(command.operand(ConvolutionPart::weights).block);
    const std::string patches = patches_of(command, context_);
    source_.shape.blocks_per_multiprocessor = 2;
    if (convolve.shape.is_depthwise()) {
      work_.call("add_depthwise", {result, "tile", "pass", patches, weights});
    } else {
      const ConvolutionTile product = convolution_tile(command, context_);
      product_.alias("Product", product.type);
      product_.call("Product{block}.multiply", {patches, product.weights, "shared"});
      product_.barrier(SyncScope::block);
      work_.call("add_product<Product, Tile>", {result, "pass", "shared"});
      need_shared(product.shared_floats);
    }
    round_results(command);
  }

  void sum(const Command& command) {
    const bool has_moments = command.band_sum()->term == kernels::ChannelTerm::moments;
    const BlockId parts = command.operands.back().block;
    const std::string name = context_.variable(Symbols::local, parts);
    sums_.declare(has_moments ? "ColumnMoments<Tile>" : "ColumnSums<Tile>", name);
    std::vector<std::string> arguments{"tile", "pass"};
    for (const Operand& operand : command.operands) {
      if (!operand.writes()) arguments.push_back(hold(command, operand));
    }
    work_.call(name + ".add", arguments);
    ending_.call(name + ".store", {"tile", "shared", context_.pointer(parts)});
    source_.stored.insert(parts);
    constexpr int warps = kernels::block_threads / kernels::warp_lanes;
    need_shared(has_moments ? warps * (2 * band_.width() + 1) : warps * band_.width());
  }

  // Not in a loop, even an unrolled one. There NVRTC 12.4 and 13.0 can drop all calls but the first, if the kernel has
  // a lambda that captures `this`.
  void call_for_slot(const Command& command, const std::string& kernel, int slot) {
    work_.scope([&] {
      work_.declare("constexpr int", "slot", std::to_string(slot));
      const auto call = [&] { work_.call(kernel, {"row", "tile.column(slot)"}); };
      // Without a test, the compiler can interleave the elements.
      if (command.launch()->kernel->is_pointwise) return call();
      work_.if_divergent("has_row && tile.has_column(slot)", call);
    });
  }

  void launch(const Command& command) {
    const std::string kernel = kernel_expression(command, [&](const Operand& operand) -> ViewSource {
      if (operand.reach == Reach::anywhere && !operand.is_strided) {
        if (operand.writes()) source_.stored.insert(operand.block);
        return {context_.start(operand), 0, 1};
      }
      const std::string name = hold(command, operand);
      if (!command.is_by_element()) return {name, 0, 1};
      return ViewSource::of_register(name + (operand.reach == Reach::single ? "[0]" : "[slot]"));
    });
    if (command.is_by_element()) {
      for (int slot = 0; slot < 4 * band_.quads; ++slot) call_for_slot(command, kernel, slot);
    } else {
      work_.call(kernel, {"tile.team()", "row", std::to_string(command.columns)});
    }
    round_results(command);
  }

  std::string row_of(const Operand& operand) const {
    const std::span<const StridedAxis> axes = operand.layout.axes;
    if (operand.is_strided) return context_.start(operand) + strided_offset(axes.first(axes.size() - 1), "row");
    return context_.start(operand) + (operand.stride() == 0 ? "" : fmt::format(" + row * {}", operand.stride()));
  }

  std::string transfer(const char* direction, const HeldOperands::Held& held) const {
    const Operand& operand = held.operand;
    const bool is_in_quads = value_types_.at(held.name) == "float" && operand.layout.has_rows() &&
                             job_.columns() % 4 == 0 && operand.offset() % 4 == 0 && operand.stride() % 4 == 0 &&
                             !context_.moving.contains(operand.block);
    return fmt::format("tile.{}<{}, {}>", direction, operand.layout.axis(-1).stride, is_in_quads);
  }

  void load(Code& code, const HeldOperands::Held& held, const std::string& into, const char* is_there) const {
    if (held.operand.reach == Reach::single) {
      code.assign(into + "[0]", context_.start(held.operand) + "[0]");
    } else if (is_for_rows(held.operand)) {
      code.assign(into + "[0]", fmt::format("{} ? ({})[0] : 0", is_there, row_of(held.operand)));
    } else {
      code.call(transfer("load", held), {into, row_of(held.operand), is_there});
    }
  }

  void store(Code& code, const HeldOperands::Held& held) {
    source_.stored.insert(held.operand.block);
    if (!is_for_rows(held.operand))
      return code.call(transfer("store", held), {held.name, row_of(held.operand), "has_row"});
    code.if_divergent("has_row && Tile::lane() == 0",
                      [&] { code.assign(fmt::format("({})[0]", row_of(held.operand)), held.name + "[0]"); });
  }

  // A few passes at a time, with all their loads first.
  void write_passes() {
    Code& code = source_.code;
    code.append(product_);
    code.append(sums_);
    int loaded = 0;
    for (const HeldOperands::Held& held : registers_.all())
      loaded += changes_with_row(held.operand) && held.operand.reads() ? band_.quads : 0;
    const bool is_long = job_.commands.front().convolve() != nullptr && product_.empty();
    const int together = std::min(band_.rows / band_.lines(), loaded > 6 ? 1 : loaded > 3 || is_long ? 2 : 4);
    Code arrays;
    Code loads;
    Code pass;
    Code stores;
    for (const HeldOperands::Held& held : registers_.all()) {
      const std::string& type = value_types_.at(held.name);
      if (!changes_with_row(held.operand)) {
        code.declare(type, held.name + "[Tile::slots]");
        load(code, held, held.name, "true");
      } else if (held.operand.reads()) {
        const std::string all =
            context_.symbols.add(Symbols::local, context_.blocks[held.operand.block].address + " loaded");
        arrays.declare(type, fmt::format("{}[{}][Tile::slots]", all, together));
        load(loads, held, all + "[turn]", "has_row");
        pass.declare("auto&", held.name, all + "[turn]");
      } else {
        pass.declare(type, held.name + "[Tile::slots]", "{}");
      }
      if (held.is_written && !job_.unstored.contains(held.operand.block)) store(stores, held);
    }
    pass.append(work_);
    pass.append(stores);
    code.repeat({.counter = "first", .end = std::to_string(band_.rows / band_.lines()), .step = together}, [&] {
      code.append(arrays);
      for (const Code* part : {&loads, &pass}) {
        if (part->empty()) continue;
        code.repeat({.counter = "turn", .end = std::to_string(together), .unroll = Loop::fully}, [&] {
          code.declare("const int", "pass", "first + turn");
          code.declare("const int", "row", "tile.row(pass)");
          code.declare("[[maybe_unused]] const bool", "has_row", "tile.has_row(pass)");
          code.append(*part);
        });
      }
    });
  }

  const Job& job_;
  BandShape band_;
  const JobContext& context_;
  HeldOperands registers_;
  std::map<std::string, std::string> value_types_;
  Code product_;
  Code sums_;
  Code work_;
  Code ending_;
  JobSource& source_;
};

bool finishes_columns(const Command& command) {
  return command.launch() != nullptr && !command.is_by_element() && !holds_rows_in_registers(command);
}

// A thread takes each of the tile's columns through row kernels that have a row for it.
void finish_columns(const Job& stage, const JobContext& context, JobSource& source) {
  Code& code = source.code;
  code.declare("const int", "column", "tile.first_column() + threadIdx.x");
  code.if_divergent(fmt::format("threadIdx.x < Tile::width && column < {}", stage.rows()), [&] {
    for (const Command& command : stage.commands) {
      const std::string kernel = kernel_expression(command, [&](const Operand& operand) -> ViewSource {
        if (operand.writes()) source.stored.insert(operand.block);
        return {context.start(operand), operand.stride(), 1};
      });
      code.call(kernel, {"Team::of(LaneTeam{1, 0, 0})", "column", "1"});
    }
  });
}

// Values pass from one stage to the next through device memory.
std::vector<Job> stages_of_bands(const Job& job) {
  std::vector<Job> stages;
  for (const Command& command : job.commands) {
    if (stages.empty() || finishes_columns(command) != finishes_columns(stages.back().commands.front()))
      stages.push_back({.kind = job.kind, .unstored = job.unstored});
    stages.back().commands.push_back(command);
    for (Job& earlier : std::span(stages).first(stages.size() - 1)) {
      for (const Operand& operand : command.operands) earlier.unstored.erase(operand.block);
    }
  }
  return stages;
}

}  // namespace

JobSource band_job_source(const Job& job, const JobContext& context) {
  const BandShape band(job);
  JobSource source{.shape = {band.thread_blocks(job), job.threads}};
  Code& code = source.code;
  code.alias("Tile",
             fmt::format("BandTile<{}, {}, {}, {}, {}>", job.rows(), job.columns(), band.rows, band.lanes, band.quads));
  code.declare("const Tile", "tile", "{block}");
  const std::vector<Job> stages = stages_of_bands(job);
  for (const Job& stage : stages) {
    if (&stage != stages.data()) code.barrier(SyncScope::block);
    code.scope([&] {
      finishes_columns(stage.commands.front()) ? finish_columns(stage, context, source)
                                               : BandWriter(stage, band, context, source).write();
    });
  }
  if (stages.size() > 1) source.passed_between_threads = source.stored;
  return source;
}

}  // namespace ganglion::cuda
