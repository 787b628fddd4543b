// The number of dependent phases is what a small step costs. So each command joins the jobs that it waits for longest
// if it needs only its own element or row of their results, and otherwise starts a job in the next phase.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "engine/compiler/passes/fusion_rules.hpp"
#include "engine/compiler/passes/passes.hpp"
#include "engine/compiler/slabs.hpp"
#include "engine/ir/patterns.hpp"
#include "engine/ir/trace.hpp"

namespace ganglion {
namespace {

using fusion::Dependency;
using fusion::Draft;
using fusion::Use;

// Whether the operand is the result of a batch of products, and the reader takes that as one matrix with all the rows.
bool stacks_results(const Command& batch, const Operand& result, const Command& reader, const Operand& operand) {
  return batch.is_batched_product() && result.writes() && result.covers_block &&
         result.layout == StridedLayout::dense(result.layout.shape()) && operand.reach == Reach::own &&
         operand.covers_block && reader.columns == batch.columns;
}

// cuDNN's gradients of the images and of the weights would take turns in one phase. Nothing urgent waits for the
// second, so it goes beside the next phase's work on memory, which can use the multiprocessors that it leaves idle.
bool fills_later_phase(const Command& command) {
  const Convolve* convolve = command.convolve();
  return convolve != nullptr && convolve->by_library && convolve->result == ConvolutionPart::weights;
}

class Fuser {
 public:
  Fuser(const Program& program, LargeProducts large, const BlockSet& late)
      : program_(program), late_(late), rules_(program, large, drafts_) {}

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
    const int slabs = rules_.is_for_cpu() ? slabs_between(first, *earlier.operand, second, *later.operand) : 1;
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

  // A sum that cannot join the maker of its values joins another of their readers, so that they are loaded once.
  bool joins_other_reader(int index, int phase) {
    const Command& sum = program_[index];
    if (sum.band_sum() == nullptr) return false;
    for (const Use& reader : history_[sum.operands.front().block].readers) {
      const int job = job_of_[reader.command];
      if (drafts_[job].phase != phase || !rules_.can_share_bands(sum, {job})) continue;
      drafts_[job].kind = JobKind::bands;
      drafts_[job].commands.push_back(index);
      job_of_.push_back(job);
      return true;
    }
    return false;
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
    if (!rules_.is_for_cpu() || !program_[index].is_by_element()) return false;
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
    if (!rules_.is_for_cpu() || !is_traced(index) || waits.empty()) return;
    const auto joins = [&] {
      const std::vector<Dependency> last = latest(waits);
      return rules_.joint_kind(program_[index], last, jobs_of(last)).has_value();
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
    const std::optional<JobKind> kind = jobs.empty() ? std::nullopt : rules_.joint_kind(program_[index], waits, jobs);
    if (!kind) {
      if (joins_other_reader(index, phase + 1)) return;
      if (fills_later_phase(program_[index])) ++phase;
      job_of_.push_back(static_cast<int>(drafts_.size()));
      drafts_.push_back({rules_.own_kind(program_[index]), phase + 1, {index}, false, most_slabs_of(program_[index])});
      return;
    }
    // A product or a convolution stays first in its job.
    const auto product = std::ranges::find_if(jobs, [&](int job) {
      return drafts_[job].kind == JobKind::product || program_[drafts_[job].commands.front()].convolve() != nullptr;
    });
    const int host = product != jobs.end() ? *product : *jobs.begin();
    drafts_[host].slabs = rules_.joint_slabs(program_[index], waits);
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
  const BlockSet& late_;
  std::unordered_map<BlockId, History> history_;
  std::vector<int> job_of_;
  std::optional<int> last_visit_;
  std::vector<Draft> drafts_;
  fusion::Rules rules_;
};

}  // namespace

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
