#include "engine/cuda/interpreter.hpp"

#include <algorithm>
#include <chrono>

#include "engine/cuda/actions.hpp"

namespace ganglion::cuda {
namespace {

using Event = std::unique_ptr<CUevent_st, CUresult (*)(CUevent)>;

Event make_event() {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DEFAULT), "creating a timer");
  return {event, driver().cuEventDestroy};
}

class CudaInterpreter : public Interpreter {
 public:
  CudaInterpreter(Gpu& gpu, Memory& memory, Precision precision)
      : gpu_(gpu), actions_(gpu, {.precision = precision}, memory), start_(make_event()), end_(make_event()) {}

  void run(const Plan& plan, const Shifts& shifts) override {
    gpu_.make_current();
    actions_.bind_unfused(plan, shifts)();
    gpu_.wait();
  }

  double time(const Plan& plan, const Shifts& shifts) override {
    if (!plan.round_trips.empty()) {
      const auto start = std::chrono::steady_clock::now();
      run(plan, shifts);
      return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    gpu_.make_current();
    if (!timer_cost_) {
      std::array<double, 9> trials{};
      for (double& trial : trials) trial = between_events([] {});
      timer_cost_ = std::ranges::min(trials);
    }
    return std::max(0.0, between_events(actions_.bind_unfused(plan, shifts)) - *timer_cost_);
  }

 private:
  // The events are nodes of one graph with the work, or they would time the host's launches.
  double between_events(const Action& work) {
    const auto mark = [&](const Event& event) {
      check(driver().cuEventRecordWithFlags(event.get(), gpu_.stream(), CU_EVENT_RECORD_EXTERNAL), "timing");
    };
    const RecordedGraph recorded = actions_.capture([&] {
      mark(start_);
      work();
      mark(end_);
    });
    const RunnableGraph graph = make_runnable(recorded, gpu_);
    check(driver().cuGraphLaunch(graph.get(), gpu_.stream()), "launching a graph");
    gpu_.wait();
    float milliseconds = 0;
    check(driver().cuEventElapsedTime(&milliseconds, start_.get(), end_.get()), "timing");
    return milliseconds / 1e3;
  }

  Gpu& gpu_;
  Actions actions_;
  Event start_;
  Event end_;
  std::optional<double> timer_cost_;
};

}  // namespace

std::unique_ptr<Interpreter> make_interpreter(Gpu& gpu, Memory& memory, Precision precision) {
  return std::make_unique<CudaInterpreter>(gpu, memory, precision);
}

}  // namespace ganglion::cuda
