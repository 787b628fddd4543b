// A Repeat as one kernel. A cluster of thread blocks takes a row through every time step. The blocks share the product,
// and each then runs the other commands on its own copy of the row, so they meet only once in a time step. All write
// the same values to the sequences.
#include <fmt/format.h>

#include <algorithm>

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {
namespace {

class RecurrenceWriter {
 public:
  RecurrenceWriter(const Job& job, const JobContext& context)
      : job_(job), repeat_(*job.commands.front().repeat()), cluster_(*job.cluster), context_(context) {}

  JobSource write() {
    for (const Command& command : repeat_.body) {
      if (command.is_product()) place_product(command);
    }
    for (const Command& command : repeat_.body) {
      for (const Operand& operand : command.operands) place(operand);
    }
    std::string turn;
    for (const Command& command : repeat_.body) {
      turn += barrier_before(command);
      turn += command.is_product() ? product(command)
                                   : row_call(command, [&](const Operand& operand) { return view(operand); });
    }
    source_.code = fmt::format(
        R"(const int row = block / {blocks};
const auto time_of = [](int turn) {{ return {time}; }};
{setup}{loads}Team{{}}.each({floats}, [&](int i) {{ shared[i] = 0; }});
__syncthreads();
{staging}product.start();
int turn = 0;
#pragma unroll 1
for (;; ++turn) {{
{fetches}{turn}__syncthreads();
if (turn + 1 == {count}) break;
}}
product.meet();
if (block % {blocks} == 0) {{
{stores}}}
)",
        fmt::arg("blocks", cluster_.blocks), fmt::arg("count", repeat_.count),
        fmt::arg("time", repeat_.reverse ? fmt::format("{} - turn", repeat_.count - 1) : "turn"),
        fmt::arg("setup", setup_), fmt::arg("loads", loads_), fmt::arg("floats", source_.shared_floats),
        fmt::arg("staging", staging_), fmt::arg("fetches", fetches_), fmt::arg("turn", turn),
        fmt::arg("stores", stores_));
    source_.thread_blocks = std::int64_t{repeat_.body.front().rows} * cluster_.blocks;
    source_.cluster_blocks = cluster_.blocks;
    return source_;
  }

 private:
  std::string reserve(std::int64_t floats) {
    std::string place = fmt::format("shared + {}", source_.shared_floats);
    source_.shared_floats += static_cast<int>(4 * ceil_div(floats, 4));
    return place;
  }

  void place_product(const Command& command) {
    const int quad = 4 * cluster_.lanes;
    const int results = cluster_.blocks * cluster_.share;
    places_[command.product().a.block] = reserve(ceil_div(command.product().depth, quad) * quad);
    places_[command.product().result.block] = fmt::format("{} + turn % 2 * {}", reserve(2L * results), results);
    setup_ = fmt::format(
        "__shared__ Mailbox mailboxes[2];\nClusterProduct<{}, {}, {}, {}> "
        "product{{mailboxes}};\nproduct.load({{{}}});\n",
        matrix_operand_type(command, 1), cluster_.blocks, cluster_.share, cluster_.lanes,
        context_.start(command.product().b));
  }

  bool is_written(BlockId block) const {
    const std::vector<Operand>& operands = job_.commands.front().operands;
    return std::ranges::find(operands, block, &Operand::block)->writes();
  }

  // Called first with a block's first use.
  void place(const Operand& operand) {
    if (operand.reach == Reach::anywhere || !seen_.insert(operand.block).second) return;
    const bool written = is_written(operand.block);
    if (operand.timed && written) {
      source_.stored.insert(operand.block);
      return;
    }
    if (!places_.contains(operand.block)) places_[operand.block] = reserve(operand.width);
    const std::string& place = places_[operand.block];
    const std::string name = fmt::format("r{}", seen_.size());
    const auto home = [&] { return fmt::format("{} + row * {}", context_.pointer(operand.block), operand.stride()); };
    if (operand.timed) {
      // A time step ahead, so that the loop never waits for memory.
      loads_ += fmt::format("StagedRow<{0}> {1};\n{1}.load({2} + time_of(0) * {0});\n", operand.width, name, home());
      fetches_ += fmt::format("{1}.store({3});\nif (turn + 1 < {4}) {1}.load({2} + time_of(turn + 1) * {0});\n",
                              operand.width, name, home(), place, repeat_.count);
      unsettled_writes_.insert(operand.block);
    } else if (!operand.replaces_block()) {
      loads_ += fmt::format("StagedRow<{0}> {1};\n{1}.load({2});\n", operand.width, name, home());
      staging_ += fmt::format("{}.store({});\n", name, place);
    }
    if (written && !job_.unstored.contains(operand.block)) {
      stores_ += fmt::format("{{ StagedRow<{}> out; out.load({}); out.store({}); }}\n", operand.width, place, home());
      source_.stored.insert(operand.block);
      source_.passed_between_threads.insert(operand.block);
    }
  }

  std::string barrier_before(const Command& command) {
    const bool needed = std::ranges::any_of(command.operands, [&](const Operand& operand) {
      return unsettled_writes_.contains(operand.block) ||
             (operand.writes() && unsettled_reads_.contains(operand.block));
    });
    if (needed) {
      unsettled_writes_.clear();
      unsettled_reads_.clear();
    }
    for (const Operand& operand : command.operands)
      (operand.writes() ? unsettled_writes_ : unsettled_reads_).insert(operand.block);
    return needed ? "__syncthreads();\n" : "";
  }

  std::string product(const Command& command) const {
    return fmt::format("product.multiply({}, {}, turn);\n", places_.at(command.product().a.block),
                       places_.at(command.product().result.block));
  }

  std::string view(const Operand& operand) const {
    if (places_.contains(operand.block))
      return fmt::format("{} + {}, 0, 1", places_.at(operand.block), operand.offset());
    return fmt::format("{} + time_of(turn) * {}, {}, 1", context_.start(operand), operand.width, operand.stride());
  }

  const Job& job_;
  const Repeat& repeat_;
  Cluster cluster_;
  const JobContext& context_;
  std::map<BlockId, std::string> places_;  // in shared memory
  std::set<BlockId> seen_;
  std::set<BlockId> unsettled_writes_;  // since the last barrier
  std::set<BlockId> unsettled_reads_;
  std::string setup_;
  std::string loads_;
  std::string staging_;
  std::string fetches_;
  std::string stores_;
  JobSource source_;
};

}  // namespace

JobSource recurrence_source(const Job& job, const JobContext& context) {
  return RecurrenceWriter(job, context).write();
}

}  // namespace ganglion::cuda
