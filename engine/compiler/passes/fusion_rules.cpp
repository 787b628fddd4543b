#include "engine/compiler/passes/fusion_rules.hpp"

#include <algorithm>
#include <numeric>

#include "engine/compiler/bands.hpp"
#include "engine/compiler/passes/band_fusion.hpp"
#include "engine/compiler/slabs.hpp"
#include "engine/ir/patterns.hpp"
#include "engine/ir/trace.hpp"

namespace ganglion {
namespace {

constexpr std::size_t longest_job = 48;  // its blocks have to fit in shared memory, or in the CPU's cache
constexpr std::size_t longest_job_in_registers = 1000;  // of element commands on a GPU; more would be slow to compile
constexpr int widest_shared_row = 4096;                 // beyond this one team is slower than another phase
constexpr int largest_staged_plane = 4096;              // it passes through shared memory

// On the CPU, where traced commands become one loop.
constexpr std::size_t longest_traced_job = 4096;
constexpr int enough_slabs = 16;  // for the threads, however large each is

// A thin product's second factor fits in the registers of each row's team.
constexpr std::int64_t largest_thin_factor = 8192;
constexpr int longest_thin_side = 1024;
constexpr std::int64_t most_thin_work = std::int64_t{1} << 22U;

// Beyond these, the library's kernels win back the phases that they cost.
constexpr std::int64_t most_own_work = std::int64_t{1} << 26U;
constexpr int deepest_own_product = 4096;

JobKind job_kind_of_product(const Command& command) {
  if (command.is_batched_product()) return JobKind::library;
  const MatrixProduct product = command.product();
  const bool thin = !product.transpose_a && std::int64_t{product.columns} * product.depth <= largest_thin_factor &&
                    std::max(product.columns, product.depth) <= longest_thin_side && command.work() <= most_thin_work;
  if (thin) return JobKind::rows;
  const bool plain_vector = product.rows == 1 && product.transpose_b;
  return plain_vector || suits_own_tiles(command) ? JobKind::product : JobKind::library;
}

}  // namespace

bool suits_own_tiles(const Command& product) {
  return product.work() <= most_own_work && product.product().depth <= deepest_own_product;
}

JobKind job_kind_of(const Command& command) {
  return command.visit([](const Launch& launch) { return launch.kernel->by_row ? JobKind::rows : JobKind::elements; },
                       [&](const Gemm&) { return job_kind_of_product(command); },
                       [](const Convolve& convolve) {
                         return convolve.by_library                           ? JobKind::library
                                : convolve.result == ConvolutionPart::weights ? JobKind::solo
                                                                              : JobKind::bands;
                       },
                       [](const BandSum&) { return JobKind::bands; }, [](const Host&) { return JobKind::library; },
                       [](const AllReduce&) { return JobKind::library; }, [](const Repeat&) { return JobKind::nested; },
                       [](const Branch&) { return JobKind::nested; }, [](const Reduce&) { return JobKind::rows; });
}

namespace fusion {

JobKind Rules::own_kind(const Command& command) const {
  if (as_attention(command)) return JobKind::solo;
  if (command.launch() != nullptr && !is_for_cpu() && (command.converts() || holds_rows_in_registers(command)))
    return JobKind::bands;
  if (command.is_batched_product() && !is_for_cpu() && suits_own_tiles(command)) return JobKind::product;
  if (is_for_cpu() && tracing::is_light_batch(command)) return JobKind::rows;
  const JobKind kind = job_kind_of(command);
  const bool is_large_product = kind == JobKind::library && command.is_product() && !command.is_batched_product();
  return is_large_product && is_for_cpu() ? JobKind::product : kind;
}

// A library can add a row vector to a product as it finishes it, and then clamp the sums at zero.
bool Rules::is_next_epilogue(const Command& command, const Draft& draft) const {
  const Command& product = program_[draft.commands.front()];
  if (large_ != LargeProducts::take_epilogues || draft.kind != JobKind::library || !product.is_product() ||
      command.rows != product.rows || command.columns != product.columns)
    return false;
  const Operand& result = product.product().result;
  const auto has_its_type = [&](const Operand& operand) { return operand.type == product.product().a.type; };
  if (!result.replaces_block() || !std::ranges::all_of(command.operands, has_its_type)) return false;
  if (const auto addition = as_row_vector_addition(command))
    return draft.commands.size() == 1 && addition->target.block == result.block && addition->vector.offset() == 0;
  // Sums that another task can see would often be wanted, and then cost a second product.
  const auto clamp = as_clamp_at_zero(command);
  return clamp && command.task == product.task && draft.commands.size() == 2 && clamp->source.block == result.block &&
         clamp->target.covers_block && clamp->target.block != result.block;
}

// Whether it reads, plane by plane, what the job makes. Only a GPU runs such a job, or gains by it.
bool Rules::reads_planes_of(const Command& command, const Draft& draft) const {
  const Command& first = program_[draft.commands.front()];
  const auto reading = as_plane_reading(command);
  if (is_for_cpu() || draft.kind != JobKind::elements || !reading || first.rows != command.rows ||
      first.columns / reading->planes > largest_staged_plane)
    return false;
  bool makes_planes = false;
  for (const int earlier : draft.commands) {
    for (const Operand& operand : program_[earlier].operands) {
      const auto shared = std::ranges::find(command.operands, operand.block, &Operand::block);
      if (shared == command.operands.end()) continue;
      if (&*shared != &reading->source || shared->offset() != 0 || !operand.covers_block || operand.is_strided)
        return false;
      makes_planes = makes_planes || operand.writes();
    }
  }
  return makes_planes;
}

int Rules::joint_slabs(const Command& command, const std::vector<Dependency>& waits) const {
  int slabs = most_slabs_of(command);
  for (const Dependency& wait : waits) slabs = std::gcd(slabs, std::gcd(wait.slabs, drafts_[wait.job].slabs));
  return slabs;
}

// Whether the CPU should take commands of different shapes together, a few slabs at a time.
bool Rules::suits_slabs(const Command& command, const std::set<int>& jobs, int slabs) const {
  const auto fits = [&](const Command& each) {
    return slabs >= enough_slabs || each.work() / slabs <= widest_shared_row;
  };
  // An outer product starts a job of its own, in which an update can take it in one pass.
  return tracing::may_be_traced(command) && scaled_lines_operand(command) == nullptr && fits(command) &&
         std::ranges::all_of(jobs, [&](int job) {
           return std::ranges::all_of(drafts_[job].commands, [&](int index) { return fits(program_[index]); });
         });
}

// Whether a few teams would go through more values than a phase takes, which many threads could share.
bool Rules::crowds_few_teams(const Command& command, const std::set<int>& jobs) const {
  constexpr int few_rows = 8;
  constexpr std::int64_t most_passes = 64;
  std::int64_t passes = 0;
  for (const int job : jobs) {
    for (const int index : drafts_[job].commands)
      passes += drafts_[job].kind == JobKind::elements ? program_[index].columns / kernels::block_threads : 0;
  }
  return command.rows <= few_rows && passes > most_passes;
}

// Empty unless all of them are jobs of elements or bands, which have room for one more.
std::vector<const Command*> Rules::commands_for_bands(const std::set<int>& jobs) const {
  std::vector<const Command*> all;
  for (const int job : jobs) {
    if (drafts_[job].kind != JobKind::bands && drafts_[job].kind != JobKind::elements) return {};
    for (const int index : drafts_[job].commands) all.push_back(&program_[index]);
  }
  return all.size() < longest_job ? all : std::vector<const Command*>{};
}

bool Rules::can_share_bands(const Command& command, const std::set<int>& jobs) const {
  std::vector<const Command*> all = commands_for_bands(jobs);
  all.push_back(&command);
  return all.size() > 1 && fit_in_one_band(all);
}

// A batch norm of a short batch is one job: it sums its columns, finishes the sums and goes on with the elements.
bool Rules::can_share_columns(const Command& command, const std::vector<Dependency>& waits,
                              const std::set<int>& jobs) const {
  const std::vector<const Command*> all = commands_for_bands(jobs);
  if (is_for_cpu() || jobs.size() != 1 || !owns_whole_columns(all) || own_kind(command) == JobKind::solo) return false;
  const auto is_local = [&](Use use) {
    return use.operand != nullptr &&
           keeps_to_columns(program_[use.command], *use.operand, all[0]->rows, all[0]->columns);
  };
  const auto is_own = [](const Operand& operand) { return operand.reach == Reach::own; };
  return (command.is_by_element() || (std::ranges::all_of(command.operands, is_own) && !command.converts())) &&
         std::ranges::all_of(waits,
                             [&](const Dependency& wait) { return is_local(wait.earlier) && is_local(wait.later); });
}

std::optional<JobKind> Rules::joint_kind(const Command& command, const std::vector<Dependency>& waits,
                                         const std::set<int>& jobs) const {
  if (jobs.size() == 1 && std::ranges::all_of(waits, &Dependency::within_element) &&
      is_next_epilogue(command, drafts_[*jobs.begin()]))
    return JobKind::library;
  std::multiset<JobKind> kinds{own_kind(command)};
  std::size_t length = 1;
  bool narrow = !command.is_by_element() || command.columns <= widest_shared_row;
  for (const int job : jobs) {
    const Draft& draft = drafts_[job];
    kinds.insert(draft.kind);
    length += draft.commands.size();
    narrow = narrow && (draft.kind == JobKind::rows || program_[draft.commands[0]].columns <= widest_shared_row);
  }
  if (kinds.contains(JobKind::solo)) return std::nullopt;
  if (kinds.contains(JobKind::bands)) {
    const bool fits = (own_kind(command) == JobKind::bands || own_kind(command) == JobKind::elements) &&
                      std::ranges::all_of(waits, &Dependency::within_slot) && can_share_bands(command, jobs);
    return fits || can_share_columns(command, waits, jobs) ? std::optional(JobKind::bands) : std::nullopt;
  }
  const std::size_t products = kinds.count(JobKind::product);
  const bool stays_in_registers = !is_for_cpu() && kinds.count(JobKind::elements) == kinds.size() &&
                                  std::ranges::all_of(waits, &Dependency::within_element);
  const bool is_traced = is_for_cpu() && tracing::may_be_traced(command);
  if (length > (is_traced            ? longest_traced_job
                : stays_in_registers ? longest_job_in_registers
                                     : longest_job) ||
      kinds.contains(JobKind::library) || kinds.contains(JobKind::nested) || kinds.contains(JobKind::planes))
    return std::nullopt;
  if (command.is_by_element() && !kinds.contains(JobKind::rows) && products <= 1 &&
      std::ranges::all_of(waits, &Dependency::within_element)) {
    return products == 1 ? JobKind::product : JobKind::elements;
  }
  if (const int slabs = joint_slabs(command, waits);
      is_for_cpu() && products == 0 &&
      (slabs != command.rows || command.is_batched_product() || !std::ranges::all_of(waits, &Dependency::within_row)))
    return suits_slabs(command, jobs, slabs) ? std::optional(JobKind::rows) : std::nullopt;
  if (products == 0 && narrow && !crowds_few_teams(command, jobs) &&
      std::ranges::all_of(waits, &Dependency::within_row))
    return JobKind::rows;
  if (jobs.size() == 1 && reads_planes_of(command, drafts_[*jobs.begin()])) return JobKind::planes;
  return std::nullopt;
}

}  // namespace fusion
}  // namespace ganglion
