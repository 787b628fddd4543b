#include "engine/cpu/cpu_executor.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>

#include "engine/cpu/bound_job.hpp"
#include "engine/cpu/denormals.hpp"
#include "engine/cpu/job_time.hpp"
#include "engine/cpu/thread_pool.hpp"
#include "kernels/core/control.hpp"

namespace ganglion::cpu {
namespace {

// A thread must have at least this to do, or handing over the work and its data takes longer.
constexpr double least_microseconds = 3;

// A job shorter than this takes less time than handing it over.
constexpr double least_microseconds_for_another = 0.3;
// Taking a piece from a list costs about a tenth of a microsecond, so short regions go several to a piece.
constexpr double least_microseconds_of_a_piece = 2;

class CpuExecutor : public Executor {
 public:
  CpuExecutor(const Plan& plan, Memory& memory, int most_threads, const Shifts& shifts = {},
              std::shared_ptr<LoopCache> loops = std::make_shared<LoopCache>())
      : most_threads_(most_threads),
        generates_loops_(plan.may_generate_loops && can_generate_loops()),
        workspace_(memory, plan.lifetimes),
        loops_(std::move(loops)) {
    bind(plan.phases, {shifts, {}}, phases_);
  }

  void run(std::int64_t steps) override {
    [[maybe_unused]] const FlushDenormals flush;
    for (std::int64_t step = 0; step < steps; ++step) run_phases(phases_);
  }

  int threads() const override { return threads_; }

 private:
  struct Piece {
    const BoundJob* job;
    int first_region;
    int end_region;

    void run(int first_turn, int end_turn) const {
      for (int region = first_region; region < end_region; ++region) {
        for (int turn = first_turn; turn < end_turn; ++turn) job->run(region, turn);
      }
    }
  };

  struct BoundPhase {
    std::vector<Piece> pieces;
    std::vector<int> ends;          // of each thread's pieces
    const float* signal = nullptr;  // of a branch, which has a body and no pieces
    std::vector<BoundPhase> body;
    int turns = 0;  // of a loop's body, or of each piece
    std::function<void()> host;
    std::set<PackedOperands::Copy*> weights;  // that are laid out anew before the pieces
  };

  struct StagedJob {
    const Job* job;
    std::vector<Stage> stages;
    double microseconds;
  };

  static bool has_pieces(const Job& job) { return job.kind != JobKind::nested && !job.commands.front().visits_host(); }

  void bind(const std::vector<Phase>& phases, const Turns& turns, std::vector<BoundPhase>& bound) {
    for (const Phase& phase : phases) {
      if (std::ranges::any_of(phase, has_pieces)) bound.push_back(bind_pieces(phase, turns));
      for (const Job& job : phase) {
        const Command& first = job.commands.front();
        first.visit([](const Launch&) {}, [](const Gemm&) {}, [](const Convolve&) {},
                    [](const BandSum&) {},  // among the pieces
                    [](const Reduce&) { throw std::logic_error("the CPU runs no resident plan"); },
                    [&](const Host& host) { bound.push_back(bind_visit(first, host)); },
                    [&](const AllReduce& sum) { bound.push_back(bind_visit(first, sum)); },
                    [&](const Repeat& repeat) { bind_repeat(job, repeat, turns.first, bound); },
                    [&](const Branch& branch) {
                      bound.push_back({.signal = reinterpret_cast<const float*>(workspace_.address(branch.signal))});
                      bind(job.inner, turns, bound.back().body);
                    });
      }
    }
  }

  template <class Visit>
  BoundPhase bind_visit(const Command& command, const Visit& visit) {
    return {.host = [this, &command, &visit] { workspace_.memory().run(command, visit); }};
  }

  // A job can move its blocks with the turns of one loop. A loop around that is bound once for each turn.
  void bind_repeat(const Job& job, const Repeat& repeat, const Shifts& shifts, std::vector<BoundPhase>& bound) {
    if (job.inner.empty()) return;
    Turns turns{repeat.shifts_at(0, shifts), repeat.shifts};
    for (auto& [block, shift] : turns.each) shift *= repeat.reverse ? -1 : 1;
    const auto is_flat = [](const Phase& phase) { return std::ranges::all_of(phase, has_pieces); };
    if (job.keeps_rows_apart) {
      bound.push_back(bind_pieces(job.inner.front(), turns, &repeat));
    } else if (repeat.shifts.empty() || std::ranges::all_of(job.inner, is_flat)) {
      bound.push_back({.turns = repeat.count});
      bind(job.inner, turns, bound.back().body);
    } else {
      for (int turn = 0; turn < repeat.count; ++turn) bind(job.inner, {repeat.shifts_at(turn, shifts), {}}, bound);
    }
  }

  int threads_for(double microseconds) const {
    // Each further thread adds about a microsecond of traffic between the caches.
    const double useful = std::min(microseconds / least_microseconds, std::sqrt(microseconds));
    return static_cast<int>(std::clamp<double>(useful, 1, most_threads_));
  }

  // With a `loop`, each thread takes its pieces through all turns without a barrier with the others, and the weights
  // are laid out for their products once for the whole loop.
  BoundPhase bind_pieces(const Phase& phase, const Turns& turns, const Repeat* loop = nullptr) {
    BoundPhase bound{.turns = loop != nullptr ? loop->count : 0};
    std::vector<StagedJob> jobs;
    double total = 0;
    for (const Job& job : phase) {
      if (!has_pieces(job)) continue;
      std::vector<Stage> stages = stages_of(job, generates_loops_ && !subtracts_scaled_lines(job));
      const double microseconds = microseconds_of(job, stages) * std::max(bound.turns, 1);
      jobs.push_back({&job, std::move(stages), microseconds});
      total += microseconds;
    }
    std::ranges::stable_sort(jobs, std::greater{}, &StagedJob::microseconds);
    std::vector<std::vector<Piece>> lists(threads_for(total));
    std::vector<double> loads(lists.size());
    for (const auto& [job, stages, microseconds] : jobs) {
      const int threads = threads_for(microseconds);
      BoundJob& each = jobs_.emplace_back(*job, stages, divide(*job, stages, threads, workspace_.blocks(), loop),
                                          workspace_, turns, *loops_);
      if (loop != nullptr) each.use_packed(packed_, bound.weights);
      share_out(each, microseconds, threads, lists, loads);
    }
    for (const std::vector<Piece>& list : lists) {
      bound.pieces.insert(bound.pieces.end(), list.begin(), list.end());
      if (!list.empty()) bound.ends.push_back(static_cast<int>(bound.pieces.size()));
    }
    threads_ = std::max(threads_, static_cast<int>(bound.ends.size()));
    return bound;
  }

  static void share_out(const BoundJob& job, double microseconds, int threads, std::vector<std::vector<Piece>>& lists,
                        std::vector<double>& loads) {
    const std::size_t regions = job.regions();
    const double of_a_region = microseconds / static_cast<double>(regions);
    const std::size_t sharers = std::min<std::size_t>(threads, regions);
    const std::size_t first = sharers == lists.size() || microseconds < least_microseconds_for_another
                                  ? 0
                                  : std::ranges::min_element(loads) - loads.begin();
    for (int region = 0; region < job.regions(); ++region) {
      const std::size_t thread = (first + region * sharers / regions) % lists.size();
      std::vector<Piece>& list = lists[thread];
      if (list.empty() || list.back().job != &job ||
          (region - list.back().first_region) * of_a_region >= least_microseconds_of_a_piece)
        list.push_back({&job, region, region});
      ++list.back().end_region;
      loads[thread] += of_a_region;
    }
  }

  [[gnu::noinline]] static void share_pieces(const BoundPhase& phase, int first_turn, int end_turn) {
    // With no more than this in it, a std::function allocates nothing.
    ThreadPool::share(phase.ends, [pieces = phase.pieces.data(), first_turn, end_turn](int index) {
      pieces[index].run(first_turn, end_turn);
    });
  }

  static void run_phases(const std::vector<BoundPhase>& phases, int turn = 0) {
    for (const BoundPhase& phase : phases) {
      if (phase.ends.size() == 1 && phase.turns == 0) {
        for (const Piece& piece : phase.pieces) piece.run(turn, turn + 1);
      } else if (!phase.ends.empty() && phase.turns == 0) {
        share_pieces(phase, turn, turn + 1);
      } else if (!phase.ends.empty()) {
        for (PackedOperands::Copy* copy : phase.weights) copy->refresh();
        share_pieces(phase, 0, phase.turns);
      } else if (phase.signal != nullptr) {
        if (kernels::is_raised(*phase.signal)) run_phases(phase.body);
      } else if (phase.host) {
        phase.host();
      } else {
        for (int inner = 0; inner < phase.turns; ++inner) run_phases(phase.body, inner);
      }
    }
  }

  int most_threads_;
  bool generates_loops_;
  Workspace workspace_;
  std::shared_ptr<LoopCache> loops_;
  std::deque<BoundJob> jobs_;
  PackedOperands packed_;
  std::vector<BoundPhase> phases_;
  int threads_ = 1;
};

// With a member for each thread, no member needs to share out its steps.
class CpuPopulation : public Executor {
 public:
  explicit CpuPopulation(std::span<const Member> members) {
    const int count = static_cast<int>(members.size());
    const int threads = count >= most_threads() ? most_threads() : 1;
    const auto loops = std::make_shared<LoopCache>();
    for (const auto& [plan, memory] : members)
      members_.emplace_back(*plan, *memory, most_threads() / threads, Shifts{}, loops);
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
    CpuExecutor executor(plan, memory_, most_threads(), shifts, loops_);
    const auto start = std::chrono::steady_clock::now();
    executor.run(1);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  Memory& memory_;
  std::shared_ptr<LoopCache> loops_ = std::make_shared<LoopCache>();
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
