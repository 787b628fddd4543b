// The number of dependent phases is what a small step costs. So each command joins the jobs that it waits for longest
// if it needs only its own element or row of their results, and otherwise starts a job in the next phase.
#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "engine/compiler/bands.hpp"
#include "engine/compiler/passes/band_fusion.hpp"
#include "engine/compiler/passes/passes.hpp"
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

// Whether the operand is the result of a batch of products, and the reader takes that as one matrix with all the rows.
bool stacks_results(const Command& batch, const Operand& result, const Command& reader, const Operand& operand) {
  return batch.is_batched_product() && result.writes() && result.covers_block &&
         result.layout == StridedLayout::dense(result.layout.shape()) && operand.reach == Reach::own &&
         operand.covers_block && reader.columns == batch.columns;
}

JobKind job_kind_of_product(const Command& command) {
  if (command.is_batched_product()) return JobKind::library;
  const MatrixProduct product = command.product();
  const bool thin = !product.transpose_a && std::int64_t{product.columns} * product.depth <= largest_thin_factor &&
                    std::max(product.columns, product.depth) <= longest_thin_side && command.work() <= most_thin_work;
  if (thin) return JobKind::rows;
  const bool plain_vector = product.rows == 1 && product.transpose_b;
  return plain_vector || suits_own_tiles(command) ? JobKind::product : JobKind::library;
}

// cuDNN's gradients of the images and of the weights would take turns in one phase. Nothing urgent waits for the
// second, so it goes beside the next phase's work on memory, which can use the multiprocessors that it leaves idle.
bool fills_later_phase(const Command& command) {
  const Convolve* convolve = command.convolve();
  return convolve != nullptr && convolve->by_library && convolve->result == ConvolutionPart::weights;
}

struct Use {
  int command;
  const Operand* operand;
};

struct Dependency {
  int job;
  bool within_element;
  bool within_row;
  int slabs = 1;             // on the CPU
  bool within_slot = false;  // of a band's tile
  Use earlier{};
  Use later{};
};

struct Draft {
  JobKind kind;
  int phase;
  std::vector<int> commands;
  bool is_awaited = false;
  int slabs = 1;  // on the CPU
};

class Fuser {
 public:
  Fuser(const Program& program, LargeProducts large, const BlockSet& late)
      : program_(program), large_(large), late_(late) {}

  const std::vector<Draft>& run() {
    for (int index = 0; index < std::ssize(program_); ++index) {
      std::vector<Dependency> waits = dependencies(index);
      // Visits to the host keep their order. Ranks fuse different shapes, and must still meet in the same sums.
      if (!program_[index].host_tasks().empty()) {
        if (last_visit_) waits.push_back({job_of_[*last_visit_], false, false});
        last_visit_ = index;
      }
      if (!joins_delayed_product(index, waits)) {
        delay_traced_inputs(index, waits);
        place(index, latest(waits));
      }
      for (const Dependency& wait : waits) {
        if (job_of_[index] != wait.job) drafts_[wait.job].is_awaited = true;
      }
      remember(index);
    }
    return drafts_;
  }

 private:
  struct History {
    std::vector<Use> writer;  // the last one
    std::vector<Use> readers;
  };

  std::vector<Dependency> dependencies(int index) {
    std::vector<Dependency> found;
    for (const Operand& operand : program_[index].operands) {
      const History& history = history_[operand.block];
      for (const Use& use : history.writer) found.push_back(relate(use, {index, &operand}));
      if (!operand.writes()) continue;
      for (const Use& use : history.readers) found.push_back(relate(use, {index, &operand}));
    }
    return found;
  }

  Dependency relate(Use earlier, Use later) const {
    const Command& first = program_[earlier.command];
    const Command& second = program_[later.command];
    const int slabs = is_for_cpu() ? slabs_between(first, *earlier.operand, second, *later.operand) : 1;
    if (stacks_results(first, *earlier.operand, second, *later.operand))
      return {job_of_[earlier.command], true, false, slabs};
    const bool own = earlier.operand->reach == Reach::own && later.operand->reach == Reach::own;
    const bool by_element = first.is_by_element() || (first.is_product() && earlier.operand->writes());
    const bool same_rows = first.rows == second.rows;
    // With one column an element is a whole row, whichever of the row's values it touches.
    const bool same_element = earlier.operand->offset() == later.operand->offset() ||
                              (first.columns == 1 && first.is_by_element() && second.is_by_element());
    return {job_of_[earlier.command],
            own && same_rows && by_element && first.columns == second.columns && same_element,
            same_rows && (own || first.rows == 1),
            slabs,
            own && earlier.operand->layout == later.operand->layout,
            earlier,
            later};
  }

  // Those in the last phase. The others are met by then anyway.
  std::vector<Dependency> latest(std::vector<Dependency> all) const {
    int phase = 0;
    for (const Dependency& dependency : all) phase = std::max(phase, drafts_[dependency.job].phase);
    std::erase_if(all, [&](const Dependency& dependency) { return drafts_[dependency.job].phase < phase; });
    return all;
  }

  bool is_for_cpu() const { return large_ == LargeProducts::fuse_like_small_ones; }

  JobKind own_kind(const Command& command) const {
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
  bool is_next_epilogue(const Command& command, const Draft& draft) const {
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
  bool reads_planes_of(const Command& command, const Draft& draft) const {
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

  int joint_slabs(const Command& command, const std::vector<Dependency>& waits) const {
    int slabs = most_slabs_of(command);
    for (const Dependency& wait : waits) slabs = std::gcd(slabs, std::gcd(wait.slabs, drafts_[wait.job].slabs));
    return slabs;
  }

  // Whether the CPU should take commands of different shapes together, a few slabs at a time.
  bool suits_slabs(const Command& command, const std::set<int>& jobs, int slabs) const {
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
  bool crowds_few_teams(const Command& command, const std::set<int>& jobs) const {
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
  std::vector<const Command*> commands_for_bands(const std::set<int>& jobs) const {
    std::vector<const Command*> all;
    for (const int job : jobs) {
      if (drafts_[job].kind != JobKind::bands && drafts_[job].kind != JobKind::elements) return {};
      for (const int index : drafts_[job].commands) all.push_back(&program_[index]);
    }
    return all.size() < longest_job ? all : std::vector<const Command*>{};
  }

  bool can_share_bands(const Command& command, const std::set<int>& jobs) const {
    std::vector<const Command*> all = commands_for_bands(jobs);
    all.push_back(&command);
    return all.size() > 1 && fit_in_one_band(all);
  }

  // A batch norm of a short batch is one job: it sums its columns, finishes the sums and goes on with the elements.
  bool can_share_columns(const Command& command, const std::vector<Dependency>& waits,
                         const std::set<int>& jobs) const {
    const std::vector<const Command*> all = commands_for_bands(jobs);
    if (is_for_cpu() || jobs.size() != 1 || !owns_whole_columns(all) || own_kind(command) == JobKind::solo)
      return false;
    const auto is_local = [&](Use use) {
      return use.operand != nullptr &&
             keeps_to_columns(program_[use.command], *use.operand, all[0]->rows, all[0]->columns);
    };
    const auto is_own = [](const Operand& operand) { return operand.reach == Reach::own; };
    return (command.is_by_element() || (std::ranges::all_of(command.operands, is_own) && !command.converts())) &&
           std::ranges::all_of(waits,
                               [&](const Dependency& wait) { return is_local(wait.earlier) && is_local(wait.later); });
  }

  // A sum that cannot join the maker of its values joins another of their readers, so that they are loaded once.
  bool joins_other_reader(int index, int phase) {
    const Command& sum = program_[index];
    if (sum.band_sum() == nullptr) return false;
    for (const Use& reader : history_[sum.operands.front().block].readers) {
      const int job = job_of_[reader.command];
      if (drafts_[job].phase != phase || !can_share_bands(sum, {job})) continue;
      drafts_[job].kind = JobKind::bands;
      drafts_[job].commands.push_back(index);
      job_of_.push_back(job);
      return true;
    }
    return false;
  }

  std::optional<JobKind> joint_kind(const Command& command, const std::vector<Dependency>& waits,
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

  // Whether it makes a matrix as a sum of outer products, which is large beside its factors.
  bool sums_outer_products(const Draft& draft) const {
    const Command& command = program_[draft.commands[0]];
    if (draft.kind == JobKind::product) return command.product().transpose_a;
    return draft.kind == JobKind::elements && scaled_lines_operand(command) != nullptr;
  }

  // A command that changes a matrix must wait for its readers. On the CPU the product that it takes then waits with it,
  // since a result that stays in the cache is worth more than work for the earlier phase.
  bool joins_delayed_product(int index, const std::vector<Dependency>& waits) {
    if (!is_for_cpu() || !program_[index].is_by_element()) return false;
    const auto product = std::ranges::find_if(waits, [&](const Dependency& wait) {
      const Draft& draft = drafts_[wait.job];
      return draft.commands.size() == 1 && !draft.is_awaited && sums_outer_products(draft);
    });
    if (product == waits.end()) return false;
    Draft& draft = drafts_[product->job];
    int phase = 0;
    for (const Dependency& wait : waits) {
      if (wait.job == product->job && !wait.within_element) return false;
      if (wait.job != product->job) phase = std::max(phase, drafts_[wait.job].phase + 1);
    }
    if (phase <= draft.phase) return false;
    draft.phase = phase;
    draft.commands.push_back(index);
    job_of_.push_back(product->job);
    return true;
  }

  static std::set<int> jobs_of(const std::vector<Dependency>& waits) {
    std::set<int> jobs;
    for (const Dependency& dependency : waits) jobs.insert(dependency.job);
    return jobs;
  }

  // On the CPU, a traced job that nothing else awaits moves down to the first command that needs it, so that its
  // results stay in registers.
  void delay_traced_inputs(int index, const std::vector<Dependency>& waits) {
    const auto is_traced = [&](int each) { return tracing::may_be_traced(program_[each]); };
    if (!is_for_cpu() || !is_traced(index) || waits.empty()) return;
    const auto joins = [&] {
      const std::vector<Dependency> last = latest(waits);
      return joint_kind(program_[index], last, jobs_of(last)).has_value();
    };
    const int phase = drafts_[latest(waits).front().job].phase + (joins() ? 0 : 1);
    for (const int job : jobs_of(waits)) {
      Draft& draft = drafts_[job];
      const auto is_by_element = [&](const Dependency& wait) { return wait.job != job || wait.within_element; };
      if (draft.phase == phase || draft.is_awaited || !std::ranges::all_of(waits, is_by_element) ||
          !std::ranges::all_of(draft.commands, is_traced))
        continue;
      const int before = std::exchange(draft.phase, phase);
      if (!joins()) draft.phase = before;
    }
  }

  void place(int index, const std::vector<Dependency>& waits) {
    std::set<int> jobs = jobs_of(waits);
    int phase = jobs.empty() ? -1 : drafts_[*jobs.begin()].phase;
    if (phase <= 0 && std::ranges::any_of(program_[index].operands,
                                          [&](const Operand& operand) { return late_.contains(operand.block); })) {
      phase = 0;
      jobs.clear();
    }
    const std::optional<JobKind> kind = jobs.empty() ? std::nullopt : joint_kind(program_[index], waits, jobs);
    if (!kind) {
      if (joins_other_reader(index, phase + 1)) return;
      if (fills_later_phase(program_[index])) ++phase;
      job_of_.push_back(static_cast<int>(drafts_.size()));
      drafts_.push_back({own_kind(program_[index]), phase + 1, {index}, false, most_slabs_of(program_[index])});
      return;
    }
    // A product or a convolution stays first in its job.
    const auto product = std::ranges::find_if(jobs, [&](int job) {
      return drafts_[job].kind == JobKind::product || program_[drafts_[job].commands.front()].convolve() != nullptr;
    });
    const int host = product != jobs.end() ? *product : *jobs.begin();
    drafts_[host].slabs = joint_slabs(program_[index], waits);
    jobs.erase(host);
    for (const int job : jobs) {
      drafts_[host].is_awaited = drafts_[host].is_awaited || drafts_[job].is_awaited;
      for (const int command : std::exchange(drafts_[job].commands, {})) {
        drafts_[host].commands.push_back(command);
        job_of_[command] = host;
      }
    }
    drafts_[host].kind = *kind;
    drafts_[host].commands.push_back(index);
    job_of_.push_back(host);
  }

  void remember(int index) {
    for (const Operand& operand : program_[index].operands) {
      if (operand.writes()) history_[operand.block] = {{{index, &operand}}, {}};
    }
    for (const Operand& operand : program_[index].operands) {
      if (!operand.writes()) history_[operand.block].readers.push_back({index, &operand});
    }
  }

  const Program& program_;
  LargeProducts large_;
  const BlockSet& late_;
  std::unordered_map<BlockId, History> history_;
  std::vector<int> job_of_;
  std::optional<int> last_visit_;
  std::vector<Draft> drafts_;
};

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

std::vector<Phase> fuse(Program program, LargeProducts large, const BlockSet& late) {
  const std::vector<Draft> drafts = Fuser(program, large, late).run();
  std::vector<Phase> phases;
  for (const Draft& draft : drafts) {
    if (draft.commands.empty()) continue;
    if (draft.phase >= std::ssize(phases)) phases.resize(draft.phase + 1);
    Job& job = phases[draft.phase].emplace_back();
    job.kind = draft.kind;
    for (const int command : draft.commands) job.commands.push_back(std::move(program[command]));
  }
  return phases;
}

}  // namespace ganglion
