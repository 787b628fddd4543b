// A Repeat as one kernel. A cluster of thread blocks takes a row through every time step. The blocks share the product,
// and each then runs the other commands on its own copy of the row, so they wait for each other only once in a time
// step. All write the same values to the sequences. A larger product is shared by the blocks of a group of rows, and
// then only one block runs the other commands of each row.
#include <fmt/format.h>

#include <algorithm>

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {
namespace {

class RecurrenceWriter {
 public:
  RecurrenceWriter(const Job& job, const JobContext& context)
      : job_(job),
        repeat_(*job.commands.front().repeat()),
        cluster_(job.cluster.value_or(Cluster{1, 0, 0})),
        context_(context),
        team_(ThreadLayout::whole_team(job.threads)) {}

  JobSource write() {
    Code& code = source_.code;
    if (!job_.groups) code.declare("const int", "row", fmt::format("block / {}", cluster_.blocks));
    for (const Command& command : repeat_.body) {
      if (command.is_product()) job_.groups ? place_group_product(command) : place_product(command);
    }
    for (const Command& command : repeat_.body) {
      for (const Operand& operand : command.operands) place(operand);
    }
    clear_shared_memory();
    code.append(staging_);
    job_.groups ? loop_in_group() : loop_in_cluster();
    source_.shape.threads = job_.threads;
    return std::move(source_);
  }

 private:
  Loop iterations() const { return {.counter = "iteration", .end = std::to_string(repeat_.count)}; }

  void loop_in_cluster() {
    Code& code = source_.code;
    // No thread block may send a result to one that is not ready for it, or has ended.
    const SyncScope everyone = cluster_.blocks > 1 ? SyncScope::cluster : SyncScope::none;
    if (cluster_.blocks > 1) code.call("product.open_barriers");
    code.barrier(std::max(everyone, SyncScope::block));
    code.repeat(iterations(), [&] { time_step(); });
    code.barrier(everyone);
    if (!stores_.empty()) code.declare("const int", "iteration", std::to_string(repeat_.count - 1));
    code.if_uniform(fmt::format("block % {} == 0", cluster_.blocks), [&] { code.append(stores_); });
    source_.shape.thread_blocks = std::int64_t{repeat_.body.front().rows} * cluster_.blocks;
    source_.shape.cluster_blocks = cluster_.blocks;
  }

  void loop_in_group() {
    Code& code = source_.code;
    const RowGroups& groups = *job_.groups;
    code.barrier(groups.is_in_cluster ? SyncScope::cluster : SyncScope::block);
    code.if_uniform("product.has_row()", [&] {
      code.repeat(iterations(), [&] { time_step(); });
      code.append(stores_);
    });
    code.if_uniform("!product.has_row()",
                    [&] { code.repeat(iterations(), [&] { code.call("product.serve", {"iteration"}); }); });
    if (groups.is_in_cluster) code.barrier(SyncScope::cluster);
    source_.shape.thread_blocks = ceil_div(repeat_.body.front().rows, groups.height()) * groups.blocks;
    source_.shape.cluster_blocks = groups.is_in_cluster ? groups.blocks : 1;
    source_.shape.blocks_per_multiprocessor = 1;
  }

  void place_group_product(const Command& command) {
    const RowGroups& groups = *job_.groups;
    const MatrixProduct product = command.product();
    in_shared_[product.a.block] = allocate(product.a.block, std::int64_t{groups.slices} * groups.depth);
    in_shared_[product.result.block] = allocate(product.result.block, product.columns);
    const std::int64_t factor_words = std::int64_t{groups.height()} * groups.depth;
    const std::int64_t result_words =
        128L * groups.down * groups.slices * ceil_div(product.columns, 128L * groups.down);
    std::string mail = "mail";
    if (groups.is_in_cluster) {
      mail = fmt::format("reinterpret_cast<Word*>({})", source_.allocate_shared(factor_words + result_words));
    } else {
      source_.shape.mail_bytes = sizeof(kernels::Word) * ceil_div(product.rows, groups.height()) *
                                 (groups.slices * factor_words + groups.height() * result_words);
    }
    Code& code = source_.code;
    code.declare(fmt::format("GroupProduct<{}, {}, {}, {}, {}, {}, {}, {}>", matrix_operand_type(product, product.b),
                             product.rows, groups.blocks, groups.eights, groups.down, groups.depth, groups.slices,
                             groups.is_in_cluster),
                 "product",
                 fmt::format("{{block, {}, {}}}", mail, source_.allocate_shared(factor_words + 32L * groups.height())));
    code.call("product.load", {"{" + context_.start(product.b) + "}"}, {scattered_access(product.b, team_)});
    code.comment("A thread block without a row loads the first for nothing.");
    code.declare("const int", "row", "product.has_row() ? product.row() : 0");
  }

  // In whole vectors of four.
  std::string allocate(BlockId block, std::int64_t floats) {
    std::string name = context_.variable(Symbols::shared, block);
    source_.code.declare("float* const", name, source_.allocate_shared(4 * ceil_div(floats, 4)));
    return name;
  }

  void place_product(const Command& command) {
    const int quad = 4 * cluster_.lanes;
    const int results = cluster_.blocks * cluster_.share;
    const BlockId row = command.product().a.block;
    const BlockId result = command.product().result.block;
    in_shared_[row] = allocate(row, ceil_div(command.product().depth, quad) * quad);
    in_shared_[result] = fmt::format("{} + iteration % 2 * {}", allocate(result, 2L * results), results);
    Code& code = source_.code;
    code.declare("__shared__ TransactionBarrier", "barriers[2]");
    code.declare(
        fmt::format("ClusterProduct<{}, {}, {}, {}, {}>", matrix_operand_type(command.product(), command.product().b),
                    cluster_.blocks, cluster_.share, cluster_.lanes, job_.threads),
        "product", "{barriers}");
    code.call("product.load", {"{" + context_.start(command.product().b) + "}"},
              {scattered_access(command.product().b, team_)});
  }

  bool is_written(BlockId block) const {
    const std::vector<Operand>& operands = job_.commands.front().operands;
    return std::ranges::find(operands, block, &Operand::block)->writes();
  }

  // The time step of an iteration.
  std::string time_of(const std::string& iteration) const {
    return repeat_.reverse ? fmt::format("({} - {})", repeat_.count - 1, iteration) : iteration;
  }

  // Called first with a block's first use.
  void place(const Operand& operand) {
    const BlockId block = operand.block;
    if (operand.reach == Reach::anywhere || !seen_.insert(block).second) return;
    if (operand.reach == Reach::single) {
      scalars_[block] = context_.variable(Symbols::local, block);
      source_.code.declare("const float", scalars_[block], context_.pointer(block) + "[0]");
      return;
    }
    const bool written = is_written(block);
    if (operand.timed && written) {
      source_.stored.insert(block);
      return;
    }
    if (!in_shared_.contains(block)) in_shared_[block] = allocate(block, operand.width);
    const bool is_stored = written && !job_.unstored.contains(block);
    if (operand.replaces_block() && !is_stored) return;

    const std::string& in_shared = in_shared_[block];
    const std::string in_memory = fmt::format("{} + row * {}", context_.pointer(block), operand.stride());
    const StagedRow row(context_, block, operand.width, job_.threads);
    row.declare(source_.code);
    if (operand.timed) {
      // A time step ahead, so that the loop never waits for memory.
      const auto at = [&](const char* iteration) {
        return fmt::format("{} + {} * {}", in_memory, time_of(iteration), operand.width);
      };
      row.load(source_.code, at("0"));
      row.store(prefetches_, in_shared);
      prefetches_.if_uniform(fmt::format("iteration + 1 < {}", repeat_.count),
                             [&] { row.load(prefetches_, at("(iteration + 1)")); });
    } else if (!operand.replaces_block()) {
      row.load(source_.code, in_memory);
      row.store(staging_, in_shared);
    }
    if (is_stored) {
      row.load(stores_, in_shared);
      row.store(stores_, in_memory);
      source_.stored.insert(block);
      source_.passed_between_threads.insert(block);
    }
  }

  // The product reads its row's padding.
  void clear_shared_memory() {
    Code& code = source_.code;
    for_each_column(code, source_.shape.shared_bytes / std::int64_t{sizeof(float)}, job_.threads,
                    [&] { code.assign("shared[column]", "0"); });
    code.barrier(SyncScope::block);
  }

  void time_step() {
    Code& code = source_.code;
    code.append(prefetches_);
    for (const Command& command : repeat_.body) {
      if (!command.is_product()) {
        launch_on_row(code, command, job_.threads, [&](const Operand& operand) { return view(operand); });
        continue;
      }
      // Its result's two buffers count as one. The barrier that this costs keeps the thread blocks within a time step
      // of each other.
      const Operand& row = command.product().a;
      const Operand& result = command.product().result;
      code.call("product.multiply", {in_shared_.at(row.block), in_shared_.at(result.block), "iteration"},
                {scattered_access(row, team_), scattered_access(result, team_)});
    }
  }

  ViewSource view(const Operand& operand) const {
    if (operand.reach == Reach::single) return {"&" + scalars_.at(operand.block), 0, 1};
    if (in_shared_.contains(operand.block)) return {plus(in_shared_.at(operand.block), operand.offset()), 0, 1};
    return {fmt::format("{} + {} * {}", context_.start(operand), time_of("iteration"), operand.width), operand.stride(),
            1};
  }

  const Job& job_;
  const Repeat& repeat_;
  Cluster cluster_;
  const JobContext& context_;
  ThreadLayout team_;
  std::map<BlockId, std::string> in_shared_;
  std::map<BlockId, std::string> scalars_;  // read once, before the loop
  std::set<BlockId> seen_;
  Code staging_;
  Code prefetches_;
  Code stores_;
  JobSource source_;
};

}  // namespace

JobSource recurrence_source(const Job& job, const JobContext& context) {
  return RecurrenceWriter(job, context).write();
}

}  // namespace ganglion::cuda
