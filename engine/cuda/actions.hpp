// Binds a plan to memory and kernels, as work that can be put on the stream again and again.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "engine/cuda/branches.hpp"
#include "engine/cuda/codegen/fused_source.hpp"
#include "engine/cuda/libraries/blas.hpp"
#include "engine/cuda/libraries/dnn.hpp"
#include "engine/cuda/precompiled_launches.hpp"
#include "engine/runtime/devices/workspace.hpp"

namespace ganglion::cuda {

using RecordedGraph = std::unique_ptr<CUgraph_st, CUresult (*)(CUgraph)>;
using RunnableGraph = std::unique_ptr<CUgraphExec_st, CUresult (*)(CUgraphExec)>;

// The recording owns the bodies and handles of conditional nodes, so it must stay as long as the result.
RunnableGraph make_runnable(const RecordedGraph& recorded, const Gpu& gpu);

class Actions {
 public:
  Actions(Gpu& gpu, const Plan& plan, Memory& memory);
  ~Actions();
  Actions(const Actions&) = delete;
  Actions& operator=(const Actions&) = delete;

  std::size_t launches_per_step() const { return launches_per_step_; }
  void enqueue(std::int64_t steps);

  // Another plan, which must be unfused and outlive the action.
  Action bind_unfused(const Plan& plan, const Shifts& shifts);

  // What `work` puts on the stream, as a graph.
  RecordedGraph capture(const Action& work) { return {branches_.capture(work), driver().cuGraphDestroy}; }

 private:
  using List = std::vector<Action>;

  // Where blocks are for one use of some calls.
  struct Frame {
    bool odd;
    Shifts shifts;
    std::size_t blas_index = 0;
  };

  void load(const Module& fused);
  void bind(const Calls& calls, const Frame& frame, List& actions);
  Action bind_all(const Calls& calls, const Frame& frame);
  Action bind_side_by_side(const Calls& calls, const Frame& frame);
  Action bind(const KernelCall& call, const Frame& frame);
  Action bind(const CommandCall& call, const Frame& frame);
  Action bind_product(const CommandCall& call, const Frame& frame);
  Blas& blas(const Frame& frame);
  std::byte* address(BlockVersion version, const Frame& frame);
  std::byte* address(const Operand& operand, const CommandCall& call, const Frame& frame);

  Gpu& gpu_;
  Lifetimes lifetimes_;
  Workspace workspace_;
  Precision precision_;
  std::set<BlockId> doubled_;
  std::vector<CUmodule> modules_;
  std::map<std::string, CUmodule> module_of_;  // each generated kernel
  std::array<std::optional<Blas>, 2> blas_;    // products that run side by side cannot share a workspace
  std::optional<Dnn> dnn_;
  std::map<std::size_t, std::byte*> mail_;  // by its size; kernels that have any run one at a time
  Branches branches_;
  PrecompiledLaunches precompiled_;
  std::size_t launches_ = 0;
  std::size_t launches_per_step_ = 0;

  // Indexed by the parity of the steps still to come, so that the last step uses each doubled block's own memory.
  std::array<List, 2> opening_;
  std::array<List, 2> inner_;
  List closing_;
};

}  // namespace ganglion::cuda
