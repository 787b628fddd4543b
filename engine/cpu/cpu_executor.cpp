#include "engine/cpu/cpu_executor.hpp"

#include <cblas.h>
#include <omp.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <chrono>
#include <deque>

#include "engine/cpu/pieces.hpp"
#include "kernels/core/control.hpp"

// Only some builds of OpenBLAS have it.
extern "C" [[gnu::weak]] int blas_thread_shutdown_();  // NOLINT(readability-identifier-naming)

namespace ganglion::cpu {
namespace {

// An optimiser's averages decay into denormal numbers, on which a CPU is a hundred times slower.
class FlushDenormals {
 public:
#ifdef __x86_64__
  FlushDenormals() : saved_(_mm_getcsr()) { _mm_setcsr(saved_ | flush_results | flush_operands); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_operands = 0x0040;
  unsigned saved_;
#endif
};

// Our own threads share out the products, so that what follows each part finds it in the cache. OpenBLAS's idle ones
// would spin against them for the first tenth of a second.
void stop_blas_threads() {
  if (openblas_get_num_threads() == 1) return;
  openblas_set_num_threads(1);
  if (blas_thread_shutdown_ != nullptr) blas_thread_shutdown_();
}

class BoundCommand {
 public:
  BoundCommand(const Command& command, Memory& memory, const Shifts& shifts) : command_(command) {
    if (command.launch() != nullptr) {
      arguments_ = memory.bound_arguments(command, shifts);
      return;
    }
    for (const Operand& operand : command.operands)
      factors_.push_back(reinterpret_cast<float*>(memory.address(operand, shifts)));
  }

  void run(Region region) const {
    region.end_column = std::min(region.end_column, command_.columns);
    if (const Launch* launch = command_.launch()) return launch->kernel->run_on_cpu(arguments_.data(), region);
    multiply(*command_.gemm(), region);
  }

 private:
  void multiply(const Gemm& gemm, Region region) const {
    const int a_stride = command_.operands[0].stride;
    const int b_stride = command_.operands[1].stride;
    const int c_stride = command_.operands[2].stride;
    const std::ptrdiff_t row = region.first_row;
    const std::ptrdiff_t column = region.first_column;
    const float* a = factors_[0] + (gemm.transpose_a ? row : row * a_stride);
    const float* b = factors_[1] + (gemm.transpose_b ? column * b_stride : column);
    float* c = factors_[2] + row * c_stride + column;
    const int rows = region.end_row - region.first_row;
    const int columns = region.end_column - region.first_column;
    const float beta = command_.operands[2].reads() ? 1 : 0;
    if (command_.rows > 1 || gemm.transpose_a) {
      cblas_sgemm(CblasRowMajor, gemm.transpose_a ? CblasTrans : CblasNoTrans,
                  gemm.transpose_b ? CblasTrans : CblasNoTrans, rows, columns, gemm.depth, 1, a, a_stride, b, b_stride,
                  beta, c, c_stride);
      return;
    }
    // Some OpenBLAS releases multiply by a beta of 0, which would keep a NaN for ever.
    if (beta == 0) std::fill_n(c, columns, 0.0F);
    if (gemm.transpose_b) {
      cblas_sgemv(CblasRowMajor, CblasNoTrans, columns, gemm.depth, 1, b, b_stride, a, 1, 1, c, 1);
    } else {
      cblas_sgemv(CblasRowMajor, CblasTrans, gemm.depth, columns, 1, b, b_stride, a, 1, 1, c, 1);
    }
  }

  const Command& command_;
  std::vector<std::byte> arguments_;
  std::vector<float*> factors_;
};

class CpuExecutor : public Executor {
 public:
  CpuExecutor(const Plan& plan, Memory& memory, const Shifts& shifts = {}) {
    stop_blas_threads();
    bind(plan.phases, memory, shifts, phases_);
  }

  void run(std::int64_t steps) override {
    [[maybe_unused]] const FlushDenormals flush;
    for (std::int64_t step = 0; step < steps; ++step) run_phases(phases_);
  }

  int threads() const override { return threads_; }

 private:
  struct Piece {
    const std::vector<BoundCommand>* commands;
    Region region;
  };

  struct BoundPhase {
    std::vector<Piece> pieces;
    bool threaded = false;
    const float* signal = nullptr;  // of a branch, which has a body and no pieces
    std::vector<BoundPhase> body;
    int turns = 0;  // of a loop's body
    std::function<void()> host;
  };

  void bind(const std::vector<Phase>& phases, Memory& memory, const Shifts& shifts, std::vector<BoundPhase>& bound) {
    for (const Phase& phase : phases) {
      bound.push_back(bind_pieces(phase, memory, shifts));
      for (const Job& job : phase) {
        const Command& first = job.commands.front();
        if (first.host() != nullptr) {
          bound.push_back({.host = [&memory, &first] { memory.visit_host(first); }});
        } else if (first.repeat() != nullptr && first.repeat()->shifts.empty()) {
          bound.push_back({.turns = first.repeat()->count});
          bind(job.inner, memory, shifts, bound.back().body);
        } else if (const Repeat* repeat = first.repeat()) {
          for (int turn = 0; turn < repeat->count; ++turn)
            bind(job.inner, memory, repeat->shifts_at(turn, shifts), bound);
        } else if (const Branch* branch = first.branch()) {
          bound.push_back({.signal = reinterpret_cast<const float*>(memory.address(branch->signal))});
          bind(job.inner, memory, shifts, bound.back().body);
        }
      }
    }
  }

  BoundPhase bind_pieces(const Phase& phase, Memory& memory, const Shifts& shifts) {
    // In multiply-adds of a product, which cost about a sixteenth of an element of any other kernel.
    constexpr std::int64_t least_threaded_work = 1'000'000;
    constexpr std::int64_t element_cost = 16;
    BoundPhase bound;
    std::int64_t work = 0;
    for (const Job& job : phase) {
      if (job.layout == Layout::nested || job.commands.front().host() != nullptr) continue;
      std::vector<BoundCommand>& commands = jobs_.emplace_back();
      for (const Command& command : job.commands) {
        commands.emplace_back(command, memory, shifts);
        work += command.work() * (command.gemm() != nullptr && command.rows > 1 ? 1 : element_cost);
      }
      for (const Region region : divide(job)) bound.pieces.push_back({&commands, region});
    }
    const int useful_threads = std::min(omp_get_max_threads(), static_cast<int>(bound.pieces.size()));
    bound.threaded = work >= least_threaded_work && useful_threads > 1;
    if (bound.threaded) threads_ = std::max(threads_, useful_threads);
    return bound;
  }

  void run_phases(const std::vector<BoundPhase>& phases) const {
    for (const BoundPhase& phase : phases) {
      if (phase.signal != nullptr) {
        if (kernels::is_raised(*phase.signal)) run_phases(phase.body);
      } else if (phase.turns > 0) {
        for (int turn = 0; turn < phase.turns; ++turn) run_phases(phase.body);
      } else if (phase.host) {
        phase.host();
      } else if (phase.threaded) {
        run_on_threads(phase);
      } else {
        for (const Piece& piece : phase.pieces) run_piece(piece);
      }
    }
  }

  static void run_piece(const Piece& piece) {
    for (const BoundCommand& command : *piece.commands) command.run(piece.region);
  }

  // Every phase asks for the same team, because OpenMP ends and restarts threads when its size changes.
  void run_on_threads(const BoundPhase& phase) const {
#pragma omp parallel num_threads(threads_)
    {
      [[maybe_unused]] const FlushDenormals flush;
#pragma omp for schedule(static, 1) nowait
      for (const Piece& piece : phase.pieces) run_piece(piece);
    }
  }

  std::deque<std::vector<BoundCommand>> jobs_;
  std::vector<BoundPhase> phases_;
  int threads_ = 1;
};

class CpuInterpreter : public Interpreter {
 public:
  explicit CpuInterpreter(Memory& memory) : memory_(memory) {}

  void run(const Plan& plan, const Shifts& shifts) override { time(plan, shifts); }

  double time(const Plan& plan, const Shifts& shifts) override {
    CpuExecutor executor(plan, memory_, shifts);
    const auto start = std::chrono::steady_clock::now();
    executor.run(1);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

 private:
  Memory& memory_;
};

}  // namespace

std::unique_ptr<Executor> make_executor(const Plan& plan, Memory& memory) {
  return std::make_unique<CpuExecutor>(plan, memory);
}

std::unique_ptr<Interpreter> make_interpreter(Memory& memory) { return std::make_unique<CpuInterpreter>(memory); }

}  // namespace ganglion::cpu
