// Jobs in which a thread block takes one row through every command, keeping the row's blocks in shared memory. Every
// load that can is started at the top, so that the job waits for device memory once and not once for each command.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {
namespace {

constexpr std::int64_t most_early_registers = 96;  // for matrices; the rest of the job needs some too

// As many threads for each result as there are to spare, and enough of them that neighbours read neighbours.
int lanes_of(const Command& product, int threads) {
  const unsigned spare = std::bit_floor(std::max<unsigned>(1, threads / product.columns));
  const unsigned wanted = product.product().transpose_b ? std::max(spare, 8U) : spare;
  return static_cast<int>(std::min({wanted, 32U, std::bit_ceil<unsigned>(product.product().depth)}));
}

class RowJobWriter {
 public:
  RowJobWriter(const Job& job, const JobContext& context)
      : job_(job), context_(context), team_(ThreadLayout::whole_team(job.threads)) {}

  JobSource write() {
    survey();
    for (const BlockId block : order_) place(block, uses_.at(block));
    Code body;
    std::string_view task;
    for (const Command* command : by_level()) {
      if (std::exchange(task, command->task) != command->task && job_.commands.size() > 1) body.comment(command->task);
      if (command->is_product()) {
        multiply(body, *command);
      } else {
        launch_on_row(body, *command, job_.threads, [&](const Operand& operand) { return view(operand); });
      }
    }
    source_.code.declare("const int", "row", "block");
    for (const Code* part : {&loads_, &staging_, &body, &stores_}) source_.code.append(*part);
    source_.shape.thread_blocks = job_.rows();
    source_.shape.threads = job_.threads;
    return std::move(source_);
  }

 private:
  struct Use {
    Reach reach;  // anywhere if its operands disagree or are timed
    int length = 0;
    bool needs_old_values = false;
    bool written = false;
    std::string staged;  // its address on the chip
  };

  void survey() {
    for (const Command& command : job_.commands) {
      for (const Operand& operand : command.operands) {
        const auto [entry, is_new] =
            uses_.try_emplace(operand.block, Use{operand.reach, 0, !operand.replaces_block(), false, ""});
        if (is_new) order_.push_back(operand.block);
        Use& use = entry->second;
        if (use.reach != operand.reach || operand.timed) use.reach = Reach::anywhere;
        use.length = operand.width;
        use.written = use.written || operand.writes();
      }
    }
  }

  std::vector<const Command*> by_level() const {
    std::vector<Accesses> accesses;
    std::vector<const Command*> commands;
    for (const Command& command : job_.commands) {
      accesses.push_back(accesses_of(command, team_));
      commands.push_back(&command);
    }
    const std::vector<int> levels = find_hazards(accesses).levels;
    std::ranges::stable_sort(commands, {}, [&](const Command* each) { return levels[each - job_.commands.data()]; });
    return commands;
  }

  void place(BlockId block, Use& use) {
    const bool fits = source_.shape.shared_bytes + use.length * std::int64_t{sizeof(float)} <= job_.most_shared_bytes;
    if (use.reach == Reach::single) {
      const std::string name = context_.variable(Symbols::local, block);
      loads_.declare(fmt::format("const {}", context_.type(block)), name, context_.pointer(block) + "[0]");
      use.staged = "&" + name;
    } else if (use.reach != Reach::anywhere && job_.commands.size() > 1 &&
               context_.blocks[block].type == ElementType::f32 && fits) {
      stage(block, use);
    } else if (use.written) {
      source_.stored.insert(block);
      source_.passed_between_threads.insert(block);
    }
  }

  void stage(BlockId block, Use& use) {
    use.staged = context_.variable(Symbols::shared, block);
    loads_.declare("float* const", use.staged, source_.allocate_shared(use.length));
    const bool is_stored = use.written && !job_.unstored.contains(block);
    if (!use.needs_old_values && !is_stored) return;
    const std::string in_memory =
        context_.pointer(block) + (use.reach == Reach::own ? fmt::format(" + row * {}", use.length) : "");
    const StagedRow row(context_, block, use.length, job_.threads);
    row.declare(use.needs_old_values ? loads_ : stores_);
    if (use.needs_old_values) {
      row.load(loads_, in_memory);
      row.store(staging_, use.staged);
    }
    if (is_stored) {
      row.load(stores_, use.staged);
      row.store(stores_, in_memory);
      source_.stored.insert(block);
    }
  }

  ViewSource view(const Operand& operand) const {
    const std::string& staged = uses_.at(operand.block).staged;
    if (!staged.empty()) return {plus(staged, operand.offset()), 0, 1};
    return {context_.start(operand), operand.stride(), 1};
  }

  std::string row_of(const Operand& operand) const {
    const ViewSource all = view(operand);
    return all.stride == 0 ? all.pointer : fmt::format("{} + row * {}", all.pointer, all.stride);
  }

  void multiply(Code& body, const Command& command) {
    const Operand& matrix = command.product().b;
    const Operand& row = command.product().a;
    const Operand& result = command.product().result;
    const int lanes = lanes_of(command, job_.threads);
    const std::int64_t registers =
        ceil_div(command.columns, job_.threads / lanes) * ceil_div(command.product().depth, lanes);
    const bool is_early = !uses_.at(matrix.block).written && early_registers_ + registers <= most_early_registers;
    if (is_early) early_registers_ += registers;

    const std::string name = context_.variable(Symbols::local, matrix.block);
    Code& loads = is_early ? loads_ : body;
    loads.declare(
        fmt::format("ThinProduct<{}, {}, {}>", matrix_operand_type(command.product(), matrix), lanes, job_.threads),
        name);
    loads.call(name + ".load", {"{" + context_.start(matrix) + "}"}, {scattered_access(matrix, team_)});
    body.call(name + ".multiply", {row_of(row), row_of(result), result.reads() ? "false" : "true"},
              {scattered_access(row, team_), scattered_access(result, team_)});
  }

  const Job& job_;
  const JobContext& context_;
  ThreadLayout team_;
  std::map<BlockId, Use> uses_;
  std::vector<BlockId> order_;  // of first use, so that equal jobs get equal source
  std::int64_t early_registers_ = 0;
  Code loads_;
  Code staging_;
  Code stores_;
  JobSource source_;
};

}  // namespace

JobSource row_job_source(const Job& job, const JobContext& context) { return RowJobWriter(job, context).write(); }

}  // namespace ganglion::cuda
