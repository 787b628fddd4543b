#include "engine/cuda/codegen/fused_source.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "engine/cuda/codegen/job_source.hpp"

namespace ganglion::cuda {
namespace {

// With the longest job on top, this stays within the 4 KB that a kernel's parameters may take.
constexpr std::size_t enough_parameters = 192;
constexpr int enough_jobs = 32;

struct StepJob {
  const Job* job;
  bool next_step;
};

// A larger product fills the GPU by itself.
bool may_run_beside_others(const Call& call) {
  constexpr std::int64_t most_work = std::int64_t{1} << 31U;
  const auto* library = std::get_if<CommandCall>(&call.what);
  if (library == nullptr) return std::holds_alternative<KernelCall>(call.what);
  const Command& command = library->job->commands.front();
  return command.is_product() && command.work() <= most_work;
}

class KernelWriter {
 public:
  KernelWriter(const Plan& plan, const std::vector<Block>& blocks) : plan_(plan), blocks_(blocks) {}

  bool is_empty() const { return jobs_ == 0; }
  bool is_full() const { return jobs_ >= enough_jobs || call_.parameters.size() >= enough_parameters; }
  const KernelCall& call() const { return call_; }

  void add(StepJob step_job) {
    const auto index_of = [&](BlockId block) {
      const Slot slot{block, step_job.next_step && plan_.overlap->doubled.contains(block)};
      const auto index = std::ranges::find(call_.parameters, slot) - call_.parameters.begin();
      if (index == std::ssize(call_.parameters)) call_.parameters.push_back(slot);
      return index;
    };
    const JobContext context{blocks_, plan_.precision,
                             [&](BlockId block) { return fmt::format("b{}", index_of(block)); }};
    const Job& job = *step_job.job;
    const JobSource source = job.kind == JobKind::recurrence ? recurrence_source(job, context)
                             : job.kind == JobKind::rows     ? row_job_source(job, context)
                                                             : tile_job_source(job, context);
    cluster_blocks_ = source.cluster_blocks;
    for (const BlockId block : source.stored) stored_.insert(index_of(block));
    for (const BlockId block : source.passed_between_threads) passed_.insert(index_of(block));
    body_ += fmt::format("if (block < {0}) {{\n{1}return;\n}}\nblock -= {0};\n", source.thread_blocks, source.code);
    call_.thread_blocks += source.thread_blocks;
    shared_floats_ = std::max(shared_floats_, source.shared_floats);
    ++jobs_;
  }

  std::string attributes() const {
    return cluster_blocks_ > 1 ? fmt::format("__cluster_dims__({}, 1, 1) ", cluster_blocks_) : "";
  }

  // All that follows the kernel's name.
  std::string definition() const {
    const JobContext context{blocks_, plan_.precision, {}};
    std::vector<std::string> parameters;
    for (std::ptrdiff_t i = 0; i < std::ssize(call_.parameters); ++i) {
      parameters.push_back(fmt::format("{}{}* {}b{}", stored_.contains(i) ? "" : "const ",
                                       context.type(call_.parameters[i].block),
                                       passed_.contains(i) ? "" : "__restrict__ ", i));
    }
    return fmt::format("({}) {{\n__shared__ __align__(16) float shared[{}];\nWord block = blockIdx.x;\n{}}}\n",
                       fmt::join(parameters, ", "), shared_floats_, body_);
  }

 private:
  const Plan& plan_;
  const std::vector<Block>& blocks_;
  KernelCall call_{"", 0, {}};
  std::set<std::ptrdiff_t> stored_;
  std::set<std::ptrdiff_t> passed_;
  std::string body_;
  int shared_floats_ = 1;
  int cluster_blocks_ = 1;
  int jobs_ = 0;
};

class SourceWriter {
 public:
  SourceWriter(const Plan& plan, const std::vector<Block>& blocks) : plan_(plan), blocks_(blocks) {}

  FusedSource write() {
    for (std::size_t index = 0; index < plan_.phases.size(); ++index) {
      std::vector<StepJob> jobs = jobs_of(plan_.phases[index]);
      append(jobs, plan_.overlap && index == 0 ? source_.opening : source_.closing);
      if (!plan_.overlap || index == 0) continue;
      if (index == plan_.overlap->beside) {
        for (const Job& job : plan_.phases[0]) jobs.push_back({&job, true});
      }
      append(jobs, source_.inner);
    }
    if (!names_.empty()) source_.text = with_kernel_headers(source_.text);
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
    for (auto next = jobs.begin(); next != jobs.end();) {
      KernelWriter kernel(plan_, blocks_);
      for (; next != jobs.end() && !kernel.is_full(); ++next) {
        if (std::optional<Call> call = call_of_its_own(*next)) {
          calls.push_back(std::move(*call));
        } else {
          kernel.add(*next);
        }
      }
      if (!kernel.is_empty()) calls.push_back(define(kernel));
    }
    return calls;
  }

  std::optional<Call> call_of_its_own(StepJob step_job) {
    const Job& job = *step_job.job;
    const Command& command = job.commands.front();
    if (job.kind == JobKind::nested) {
      Call call;
      if (command.repeat() != nullptr) {
        call.what = *command.repeat();
      } else {
        call.what = *command.branch();
      }
      for (const Phase& phase : job.inner) append(jobs_of(phase), call.body);
      return call;
    }
    if (job.kind == JobKind::library || !plan_.fused) return Call{CommandCall{&job, step_job.next_step}, {}};
    if (job.kind != JobKind::recurrence) return std::nullopt;
    KernelWriter kernel(plan_, blocks_);
    kernel.add(step_job);
    return define(kernel);
  }

  Call define(const KernelWriter& kernel) {
    const std::string definition = kernel.definition();
    const auto [entry, is_new] = names_.try_emplace(definition, fmt::format("phase_{}", names_.size()));
    if (is_new) {
      source_.text += fmt::format("\nextern \"C\" __global__ void {}__launch_bounds__(block_threads) {}{}",
                                  kernel.attributes(), entry->second, definition);
    }
    KernelCall call = kernel.call();
    call.kernel = entry->second;
    return {std::move(call), {}};
  }

  const Plan& plan_;
  const std::vector<Block>& blocks_;
  std::unordered_map<std::string, std::string> names_;
  FusedSource source_;
};

}  // namespace

FusedSource write_fused_source(const Plan& plan, const std::vector<Block>& blocks) {
  return SourceWriter(plan, blocks).write();
}

}  // namespace ganglion::cuda
