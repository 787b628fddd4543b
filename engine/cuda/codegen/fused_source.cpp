#include "engine/cuda/codegen/fused_source.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "base/text.hpp"
#include "engine/cuda/codegen/printer.hpp"

namespace ganglion::cuda {
namespace {

// With the longest job on top, this stays within the 4 KB that a kernel's parameters may take.
constexpr std::size_t enough_parameters = 192;
constexpr int enough_jobs = 32;

struct StepJob {
  const Job* job;
  bool next_step;
};

bool may_run_beside_others(const Call& call) {
  if (const auto* kernel = std::get_if<KernelCall>(&call.what)) return kernel->shape.mail_bytes == 0;
  return std::holds_alternative<CommandCall>(call.what);
}

// Vectors of four make a large job of elements faster.
bool gains_from_quads(const Job& job) {
  constexpr std::int64_t least_values = std::int64_t{1} << 20U;
  constexpr std::size_t longest = 16;
  const Command& first = job.commands.front();
  return job.kind == JobKind::elements && first.work() >= least_values && first.columns % 4 == 0 &&
         (first.columns <= 32 || first.columns % 64 == 0) && first.columns >= 8 && job.commands.size() <= longest &&
         std::ranges::all_of(job.commands,
                             [](const Command& command) { return command.launch()->kernel->is_pointwise; });
}

JobSource source_of_job(const Job& job, const JobContext& context) {
  if (job.turn) return resident_loop_source(job, context);
  if (job.cluster || job.groups) return recurrence_source(job, context);
  if (job.kind == JobKind::rows) return row_job_source(job, context);
  if (job.kind == JobKind::bands || gains_from_quads(job)) return band_job_source(job, context);
  if (job.kind != JobKind::solo) return tile_job_source(job, context);
  return job.commands.front().convolve() != nullptr ? weights_gradient_source(job, context)
                                                    : attention_source(job, context);
}

// Jobs with the same number of threads, each on its own range of thread blocks.
class PhaseKernelWriter {
 public:
  PhaseKernelWriter(const Plan& plan, const std::vector<Block>& blocks, const std::set<BlockId>& moving)
      : plan_(plan), blocks_(blocks), moving_(moving) {}

  bool is_full() const { return jobs_ >= enough_jobs || call_.parameters.size() >= enough_parameters; }
  const KernelCall& call() const { return call_; }

  void add(StepJob step_job) {
    const auto parameter_of = [&](BlockId block) -> Parameter& {
      const BlockVersion version{block, step_job.next_step && plan_.overlap->doubled.contains(block)};
      const auto index = std::ranges::find(call_.parameters, version) - call_.parameters.begin();
      if (index < std::ssize(parameters_)) return parameters_[index];
      call_.parameters.push_back(version);
      const std::string hint = blocks_[block].address + (version.next_step ? " next" : "");
      return parameters_.emplace_back(Parameter{type_of(blocks_[block]), symbols_.add(Symbols::global, hint)});
    };
    const JobContext context{blocks_, plan_.precision, symbols_,
                             [&](BlockId block) { return parameter_of(block).name; }, moving_};
    const Job& job = *step_job.job;
    const JobSource source = source_of_job(job, context);
    for (const BlockId block : source.stored) parameter_of(block).is_stored = true;
    for (const BlockId block : source.passed_between_threads) parameter_of(block).passes_between_threads = true;

    if (jobs_++ > 0) code_.assign("block", fmt::format("block - {}", last_job_blocks_));
    last_job_blocks_ = source.shape.thread_blocks;
    code_.comment(tasks_of(job.commands) + (step_job.next_step ? ", for the next step" : ""));
    code_.if_uniform(fmt::format("block < {}", last_job_blocks_), [&] {
      code_.append(source.code);
      code_.leave();
    });
    call_.shape = {call_.shape.thread_blocks + last_job_blocks_,
                   source.shape.threads,
                   std::max(call_.shape.shared_bytes, source.shape.shared_bytes),
                   source.shape.cluster_blocks,
                   std::max(call_.shape.blocks_per_multiprocessor, source.shape.blocks_per_multiprocessor),
                   source.shape.mail_bytes};
  }

  // Without a name.
  Kernel kernel() const {
    Kernel kernel{.symbols = symbols_,
                  .workers = call_.shape.threads,
                  .cluster_blocks = call_.shape.cluster_blocks,
                  .blocks_per_multiprocessor = call_.shape.blocks_per_multiprocessor};
    for (const Parameter& parameter : parameters_) {
      kernel.parameters.push_back(fmt::format("{}{}* {}{}", parameter.is_stored ? "" : "const ", parameter.type,
                                              parameter.passes_between_threads ? "" : "__restrict__ ", parameter.name));
    }
    if (call_.shape.mail_bytes > 0) kernel.parameters.emplace_back("Word* mail");
    Code code;
    if (call_.dynamic_shared_bytes() > 0) {
      code.declare("extern __shared__ __align__(16) float", "shared[]");
    } else {
      code.declare("__shared__ __align__(16) float",
                   fmt::format("shared[{}]", std::max<std::size_t>(1, call_.shape.shared_bytes / sizeof(float))));
    }
    code.declare("Word", "block", "blockIdx.x");
    code.append(code_);
    kernel.body = code.take();
    insert_barriers(kernel.body);
    return kernel;
  }

 private:
  struct Parameter {
    const char* type;
    std::string name;
    bool is_stored = false;
    bool passes_between_threads = false;
  };

  const Plan& plan_;
  const std::vector<Block>& blocks_;
  const std::set<BlockId>& moving_;
  KernelCall call_;
  std::vector<Parameter> parameters_;
  Symbols symbols_;
  Code code_;
  std::int64_t last_job_blocks_ = 0;
  int jobs_ = 0;
};

class SourceWriter {
 public:
  SourceWriter(const Plan& plan, const std::vector<Block>& blocks) : plan_(plan), blocks_(blocks) {}

  FusedSource write() {
    for (phase_ = 0; phase_ < plan_.phases.size(); ++phase_) {
      std::vector<StepJob> jobs = jobs_of(plan_.phases[phase_]);
      append(jobs, plan_.overlap && phase_ == 0 ? source_.opening : source_.closing);
      if (!plan_.overlap || phase_ == 0) continue;
      if (phase_ == plan_.overlap->beside) {
        for (const Job& job : plan_.phases[0]) jobs.push_back({&job, true});
      }
      append(jobs, source_.inner);
    }
    return std::move(source_);
  }

 private:
  static std::vector<StepJob> jobs_of(const Phase& phase) {
    std::vector<StepJob> jobs;
    for (const Job& job : phase) jobs.push_back({&job, false});
    return jobs;
  }

  void append(const std::vector<StepJob>& jobs, Calls& calls) {
    Calls own = calls_of(jobs);
    if (own.size() > 1 && plan_.may_be_captured && std::ranges::all_of(own, may_run_beside_others)) {
      calls.push_back({SideBySide{}, std::move(own)});
    } else {
      std::ranges::move(own, std::back_inserter(calls));
    }
  }

  Calls calls_of(const std::vector<StepJob>& jobs) {
    Calls calls;
    std::map<int, PhaseKernelWriter> kernels;  // by their threads
    for (const StepJob& job : jobs) {
      if (std::optional<Call> call = call_of_its_own(job)) {
        calls.push_back(std::move(*call));
        continue;
      }
      PhaseKernelWriter& kernel = kernels.try_emplace(job.job->threads, plan_, blocks_, moving_).first->second;
      kernel.add(job);
      if (!kernel.is_full()) continue;
      calls.push_back(define(kernel));
      kernels.erase(job.job->threads);
    }
    for (const auto& [threads, kernel] : kernels) calls.push_back(define(kernel));
    return calls;
  }

  std::optional<Call> call_of_its_own(StepJob step_job) {
    const Job& job = *step_job.job;
    const Command& command = job.commands.front();
    if (job.kind == JobKind::nested) {
      Call call;
      if (command.repeat() != nullptr) {
        call.what = *command.repeat();
        for (const auto& [block, shift] : command.repeat()->shifts) {
          if (shift % 4 != 0) moving_.insert(block);
        }
      } else {
        call.what = *command.branch();
      }
      for (const Phase& phase : job.inner) append(jobs_of(phase), call.body);
      return call;
    }
    if (job.kind == JobKind::library || !plan_.fused) return Call{CommandCall{&job, step_job.next_step}, {}};
    if (job.kind != JobKind::recurrence) return std::nullopt;
    PhaseKernelWriter kernel(plan_, blocks_, moving_);
    kernel.add(step_job);
    return define(kernel);
  }

  // Equal phases, such as those of equal layers, share one kernel.
  Call define(const PhaseKernelWriter& writer) {
    std::vector<Kernel>& kernels = source_.module.kernels;
    KernelCall call = writer.call();
    Kernel kernel = writer.kernel();
    const auto [entry, is_new] = kernel_numbers_.try_emplace(print(kernel, Reader::compiler), kernels.size());
    kernel.name = call.kernel = fmt::format("fused_{}", entry->second);
    if (is_new) kernels.push_back(std::move(kernel));
    std::vector<std::string>& comments = kernels[entry->second].comments;
    const std::string use = fmt::format("Phase {}, on {} of {} threads.", phase_ + 1,
                                        counted(call.shape.thread_blocks, "thread block"), call.shape.threads);
    if (std::ranges::find(comments, use) == comments.end()) comments.push_back(use);
    return {std::move(call), {}};
  }

  const Plan& plan_;
  const std::vector<Block>& blocks_;
  std::unordered_map<std::string, std::size_t> kernel_numbers_;  // by their source
  std::set<BlockId> moving_;
  std::size_t phase_ = 0;
  FusedSource source_;
};

}  // namespace

// ptxas chooses its registers better if it knows the size, but a kernel may declare only 48 KB, its teams' included.
int KernelCall::dynamic_shared_bytes() const {
  constexpr int most_declared_bytes = 47 * 1024;
  return shape.shared_bytes > most_declared_bytes ? shape.shared_bytes : 0;
}

FusedSource write_fused_source(const Plan& plan, const std::vector<Block>& blocks) {
  return SourceWriter(plan, blocks).write();
}

}  // namespace ganglion::cuda
