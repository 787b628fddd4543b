#include "engine/cuda/executors.hpp"

#include <map>

#include "engine/cuda/actions.hpp"

namespace ganglion::cuda {
namespace {

class StepwiseExecutor : public Executor {
 public:
  StepwiseExecutor(Gpu& gpu, const Plan& plan, Memory& memory) : gpu_(gpu), actions_(gpu, plan, memory) {}

  void run(std::int64_t steps) override {
    gpu_.make_current();
    if (steps > 0) actions_.enqueue(steps);
    gpu_.wait();
  }

 private:
  Gpu& gpu_;
  Actions actions_;
};

class GraphExecutor : public Executor {
 public:
  GraphExecutor(Gpu& gpu, const Plan& plan, Memory& memory) : gpu_(gpu), actions_(gpu, plan, memory) {
    // Long graphs hide the cost of a launch, and a few short ones make up any count.
    constexpr std::size_t most_launches = 512;
    constexpr std::size_t most_steps = 64;
    if (actions_.launches_per_step() == 0) return;
    for (std::size_t steps = 1;
         steps == 1 || (steps <= most_steps && steps * actions_.launches_per_step() <= most_launches); steps *= 4) {
      recordings_.push_back(actions_.capture([&] { actions_.enqueue(static_cast<std::int64_t>(steps)); }));
      graphs_.emplace(steps, make_runnable(recordings_.back(), gpu_));
    }
    gpu_.wait();
  }

  void run(std::int64_t steps) override {
    gpu_.make_current();
    for (const auto& [length, graph] : graphs_) {
      for (; steps >= length; steps -= length)
        check(driver().cuGraphLaunch(graph.get(), gpu_.stream()), "launching a graph");
    }
    gpu_.wait();
  }

 private:
  Gpu& gpu_;
  Actions actions_;
  std::vector<RecordedGraph> recordings_;
  std::map<std::int64_t, RunnableGraph, std::greater<>> graphs_;
};

}  // namespace

std::unique_ptr<Executor> make_stepwise_executor(Gpu& gpu, const Plan& plan, Memory& memory) {
  return std::make_unique<StepwiseExecutor>(gpu, plan, memory);
}

std::unique_ptr<Executor> make_graph_executor(Gpu& gpu, const Plan& plan, Memory& memory) {
  return std::make_unique<GraphExecutor>(gpu, plan, memory);
}

}  // namespace ganglion::cuda
