#include "engine/cpu/cpu_executor.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>

#include "engine/compiler/cost_model.hpp"
#include "engine/cpu/bound_job.hpp"
#include "engine/cpu/denormals.hpp"
#include "engine/cpu/partition.hpp"
#include "engine/cpu/thread_pool.hpp"
#include "engine/cpu/time_loop.hpp"
#include "kernels/core/control.hpp"

namespace ganglion::cpu {
namespace {

// A thread must have at least this to do, or handing over the work and its data takes longer.
constexpr double least_microseconds = 3;

double microseconds_of(const Job& job) {
  return estimate_on_cpu(job.commands) / (subtracts_scaled_lines(job) ? 2 : 1);  // one pass in place of two
}

class CpuExecutor : public Executor {
 public:
  CpuExecutor(const Plan& plan, Memory& memory, int most_threads, const Shifts& shifts = {})
      : most_threads_(most_threads), workspace_(memory, plan.lifetimes) {
    bind(plan.phases, shifts, phases_);
  }

  void run(std::int64_t steps) override {
    [[maybe_unused]] const FlushDenormals flush;
    for (std::int64_t step = 0; step < steps; ++step) run_phases(phases_);
  }

  int threads() const override { return threads_; }

 private:
  struct Piece {
    const BoundJob* job;
    Region region;
  };

  struct BoundPhase {
    std::vector<Piece> pieces;
    std::vector<int> ends;          // of each thread's pieces
    const float* signal = nullptr;  // of a branch, which has a body and no pieces
    std::vector<BoundPhase> body;
    int turns = 0;  // of a loop's body
    std::function<void()> host;
    TimeLoop* time_loop = nullptr;  // whose pieces `ends` then counts
  };

  void bind(const std::vector<Phase>& phases, const Shifts& shifts, std::vector<BoundPhase>& bound) {
    for (const Phase& phase : phases) {
      bound.push_back(bind_pieces(phase, shifts));
      for (const Job& job : phase) {
        const Command& first = job.commands.front();
        first.visit([](const Launch&) {}, [](const Gemm&) {},  // these are among the pieces
                    [](const Convolve&) { throw std::logic_error("the CPU has no library for convolutions"); },
                    [&](const Host& host) { bound.push_back(bind_visit(first, host)); },
                    [&](const AllReduce& sum) { bound.push_back(bind_visit(first, sum)); },
                    [&](const Repeat& repeat) { bind_repeat(job, repeat, shifts, bound); },
                    [&](const Branch& branch) {
                      bound.push_back({.signal = reinterpret_cast<const float*>(workspace_.address(branch.signal))});
                      bind(job.inner, shifts, bound.back().body);
                    });
      }
    }
  }

  template <class Visit>
  BoundPhase bind_visit(const Command& command, const Visit& visit) {
    return {.host = [this, &command, &visit] { workspace_.memory().run(command, visit); }};
  }

  void bind_repeat(const Job& job, const Repeat& repeat, const Shifts& shifts, std::vector<BoundPhase>& bound) {
    if (TimeLoop::suits(job)) {
      bound.push_back(bind_time_loop(job, shifts));
    } else if (repeat.shifts.empty()) {
      bound.push_back({.turns = repeat.count});
      bind(job.inner, shifts, bound.back().body);
    } else {
      for (int turn = 0; turn < repeat.count; ++turn) bind(job.inner, repeat.shifts_at(turn, shifts), bound);
    }
  }

  int threads_for(double microseconds) const {
    // Each further thread adds about a microsecond of traffic between the caches.
    const double useful = std::min(microseconds / least_microseconds, std::sqrt(microseconds));
    return static_cast<int>(std::clamp<double>(useful, 1, most_threads_));
  }

  BoundPhase bind_time_loop(const Job& job, const Shifts& shifts) {
    double microseconds = 0;
    for (const Phase& phase : job.inner) {
      for (const Job& inner : phase) microseconds += estimate_on_cpu(inner.commands);
    }
    const int threads = threads_for(microseconds * job.commands.front().repeat()->count);
    BoundPhase bound{.time_loop = &time_loops_.emplace_back(job, threads, workspace_, packed_, shifts)};
    for (int piece = 1; piece <= bound.time_loop->pieces(); ++piece) bound.ends.push_back(piece);
    threads_ = std::max(threads_, bound.time_loop->pieces());
    return bound;
  }

  BoundPhase bind_pieces(const Phase& phase, const Shifts& shifts) {
    std::vector<std::pair<const Job*, double>> jobs;
    double total = 0;
    for (const Job& job : phase) {
      if (job.kind != JobKind::nested && !job.commands.front().visits_host())
        total += jobs.emplace_back(&job, microseconds_of(job)).second;
    }
    std::ranges::stable_sort(jobs, std::greater{}, [](const auto& job) { return job.second; });
    std::vector<std::vector<Piece>> lists(threads_for(total));
    std::vector<double> loads(lists.size());
    for (const auto& [job, microseconds] : jobs) {
      const int threads = threads_for(microseconds);
      const std::vector<Region> regions = divide(*job, threads, workspace_.blocks());
      const BoundJob& bound = jobs_.emplace_back(*job, largest_of(regions), workspace_, shifts);
      const std::size_t sharers = std::min<std::size_t>(threads, regions.size());
      const std::size_t first = sharers == lists.size() ? 0 : std::ranges::min_element(loads) - loads.begin();
      for (std::size_t index = 0; index < regions.size(); ++index) {
        const std::size_t thread = (first + index * sharers / regions.size()) % lists.size();
        lists[thread].push_back({&bound, regions[index]});
        loads[thread] += microseconds / static_cast<double>(regions.size());
      }
    }
    BoundPhase bound;
    for (const std::vector<Piece>& list : lists) {
      bound.pieces.insert(bound.pieces.end(), list.begin(), list.end());
      if (!list.empty()) bound.ends.push_back(static_cast<int>(bound.pieces.size()));
    }
    threads_ = std::max(threads_, static_cast<int>(bound.ends.size()));
    return bound;
  }

  static void run_phases(const std::vector<BoundPhase>& phases) {
    for (const BoundPhase& phase : phases) {
      if (phase.time_loop != nullptr) {
        phase.time_loop->pack_weights();
        ThreadPool::share(phase.ends, [&](int piece) { phase.time_loop->run(piece); });
      } else if (phase.ends.size() == 1) {
        for (const Piece& piece : phase.pieces) piece.job->run(piece.region);
      } else if (!phase.ends.empty()) {
        ThreadPool::share(phase.ends, [&](int index) { phase.pieces[index].job->run(phase.pieces[index].region); });
      } else if (phase.signal != nullptr) {
        if (kernels::is_raised(*phase.signal)) run_phases(phase.body);
      } else if (phase.host) {
        phase.host();
      } else {
        for (int turn = 0; turn < phase.turns; ++turn) run_phases(phase.body);
      }
    }
  }

  int most_threads_;
  Workspace workspace_;
  std::deque<BoundJob> jobs_;
  PackedOperands packed_;
  std::deque<TimeLoop> time_loops_;
  std::vector<BoundPhase> phases_;
  int threads_ = 1;
};

// With a member for each thread, no member needs to share out its steps.
class CpuPopulation : public Executor {
 public:
  explicit CpuPopulation(std::span<const Member> members) {
    const int count = static_cast<int>(members.size());
    const int threads = count >= most_threads() ? most_threads() : 1;
    for (const auto& [plan, memory] : members) members_.emplace_back(*plan, *memory, most_threads() / threads);
    ends_ = even_shares(count, threads);
  }

  void run(std::int64_t steps) override {
    ThreadPool::share(ends_, [&](int member) { members_[member].run(steps); });
  }

 private:
  std::deque<CpuExecutor> members_;
  std::vector<int> ends_;
};

class CpuInterpreter : public Interpreter {
 public:
  explicit CpuInterpreter(Memory& memory) : memory_(memory) {}

  void run(const Plan& plan, const Shifts& shifts) override { time(plan, shifts); }

  double time(const Plan& plan, const Shifts& shifts) override {
    CpuExecutor executor(plan, memory_, most_threads(), shifts);
    const auto start = std::chrono::steady_clock::now();
    executor.run(1);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  Memory& memory_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const Plan& plan, Memory& memory) {
  return std::make_unique<CpuExecutor>(plan, memory, most_threads());
}

std::unique_ptr<Executor> make_executor(std::span<const Member> members) {
  return std::make_unique<CpuPopulation>(members);
}

std::unique_ptr<Interpreter> make_interpreter(Memory& memory) { return std::make_unique<CpuInterpreter>(memory); }

}  // namespace ganglion::cpu
