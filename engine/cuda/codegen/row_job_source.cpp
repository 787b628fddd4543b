// Jobs in which a thread block takes one row through every command, keeping the row's blocks in shared memory.
#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "engine/cuda/codegen/job_source.hpp"
#include "kernels/core/team.hpp"

namespace ganglion::cuda {
namespace {

using kernels::block_threads;

constexpr int most_shared_floats = 10'240;
constexpr std::int64_t most_early_registers = 96;

// As many threads for each result as there are to spare, and enough of them that neighbours read neighbours.
int lanes_of(const Command& product) {
  const unsigned spare = std::bit_floor(std::max<unsigned>(1, block_threads / product.columns));
  const unsigned wanted = product.product().transpose_b ? std::max(spare, 8U) : spare;
  return static_cast<int>(std::min({wanted, 32U, std::bit_ceil<unsigned>(product.product().depth)}));
}

// Whether a thread of the later may touch what another thread of the earlier does. Empty if they are independent.
std::optional<bool> needs_barrier(const Command& earlier, const Command& later) {
  std::optional<bool> needs;
  for (const Operand& first : earlier.operands) {
    for (const Operand& second : later.operands) {
      if (first.block != second.block || (!first.writes() && !second.writes())) continue;
      const bool stays_in_a_thread = earlier.is_by_element() && later.is_by_element() && first.reach == Reach::own &&
                                     second.reach == Reach::own && first.offset() == second.offset() &&
                                     first.timed == second.timed;
      needs = needs.value_or(false) || !stays_in_a_thread;
    }
  }
  return needs;
}

// Independent chains then share their barriers, and their waits for memory.
std::vector<std::vector<const Command*>> by_level(const std::vector<Command>& commands) {
  std::vector<std::vector<const Command*>> levels;
  std::vector<std::size_t> level_of;
  for (const Command& command : commands) {
    std::size_t level = 0;
    for (std::size_t earlier = 0; earlier < level_of.size(); ++earlier) {
      if (const std::optional<bool> barrier = needs_barrier(commands[earlier], command))
        level = std::max(level, level_of[earlier] + (*barrier ? 1 : 0));
    }
    level_of.push_back(level);
    levels.resize(std::max(levels.size(), level + 1));
    levels[level].push_back(&command);
  }
  return levels;
}

class RowJobWriter {
 public:
  RowJobWriter(const Job& job, const JobContext& context) : job_(job), context_(context) {}

  JobSource write() {
    survey();
    for (const BlockId block : order_) place(block, uses_.at(block));
    std::string body;
    for (const std::vector<const Command*>& level : by_level(job_.commands)) {
      if (!body.empty() || !staging_.empty()) body += "__syncthreads();\n";
      for (const Command* command : level) {
        body += command->is_product() ? product(*command)
                                      : row_call(*command, [&](const Operand& operand) { return view(operand); });
      }
    }
    source_.code =
        "const int row = block;\n" + loads_ + staging_ + body + (stores_.empty() ? "" : "__syncthreads();\n") + stores_;
    source_.thread_blocks = job_.rows();
    return source_;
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

  void place(BlockId block, Use& use) {
    const std::string name = fmt::format("r{}", names_++);
    if (use.reach == Reach::single) {
      loads_ += fmt::format("const {} {} = {}[0];\n", context_.type(block), name, context_.pointer(block));
      use.staged = "&" + name;
    } else if (use.reach != Reach::anywhere && job_.commands.size() > 1 &&
               context_.blocks[block].type == ElementType::f32 &&
               source_.shared_floats + use.length <= most_shared_floats) {
      stage(block, use, name);
    } else if (use.written) {
      source_.stored.insert(block);
      source_.passed_between_threads.insert(block);
    }
  }

  void stage(BlockId block, Use& use, const std::string& name) {
    use.staged = fmt::format("shared + {}", source_.shared_floats);
    source_.shared_floats += use.length;
    const auto home = [&] {
      return fmt::format("{} + row * {}", context_.pointer(block), use.reach == Reach::own ? use.length : 0);
    };
    if (use.needs_old_values) {
      loads_ += fmt::format("StagedRow<{}> {};\n{}.load({});\n", use.length, name, name, home());
      staging_ += fmt::format("{}.store({});\n", name, use.staged);
    }
    if (use.written && !job_.unstored.contains(block)) {
      stores_ += fmt::format("{{ StagedRow<{}> out; out.load({}); out.store({}); }}\n", use.length, use.staged, home());
      source_.stored.insert(block);
    }
  }

  std::string view(const Operand& operand) const {
    const std::string& staged = uses_.at(operand.block).staged;
    if (!staged.empty()) return fmt::format("{} + {}, 0, 1", staged, operand.offset());
    return fmt::format("{}, {}, 1", context_.start(operand), operand.stride());
  }

  std::string row_of(const Operand& operand) const {
    const std::string& staged = uses_.at(operand.block).staged;
    if (!staged.empty()) return fmt::format("{} + {}", staged, operand.offset());
    return fmt::format("{} + row * {}", context_.start(operand), operand.stride());
  }

  std::string product(const Command& command) {
    const std::string name = fmt::format("r{}", names_++);
    const int lanes = lanes_of(command);
    std::string load = fmt::format("ThinProduct<{}, {}> {};\n{}.load({{{}}});\n", matrix_operand_type(command, 1),
                                   lanes, name, name, context_.start(command.product().b));
    const std::int64_t registers =
        ceil_div(command.columns, block_threads / lanes) * ceil_div(command.product().depth, lanes);
    if (!uses_.at(command.product().b.block).written && early_registers_ + registers <= most_early_registers) {
      early_registers_ += registers;
      loads_ += std::exchange(load, "");
    }
    return load + fmt::format("{}.multiply({}, {}, {});\n", name, row_of(command.product().a),
                              row_of(command.product().result), !command.product().result.reads());
  }

  const Job& job_;
  const JobContext& context_;
  std::map<BlockId, Use> uses_;
  std::vector<BlockId> order_;  // of first use, so that equal jobs get equal source
  int names_ = 0;
  std::int64_t early_registers_ = 0;
  std::string loads_;
  std::string staging_;
  std::string stores_;
  JobSource source_;
};

}  // namespace

JobSource row_job_source(const Job& job, const JobContext& context) { return RowJobWriter(job, context).write(); }

}  // namespace ganglion::cuda
