// Binds a plan to memory and kernels, as work that can be put on the stream again and again.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "engine/cuda/blas.hpp"
#include "engine/cuda/fused_source.hpp"
#include "engine/memory.hpp"

namespace ganglion::cuda {

class Actions {
 public:
  Actions(Gpu& gpu, const Plan& plan, Memory& memory);
  Actions(const Actions&) = delete;
  Actions& operator=(const Actions&) = delete;

  std::size_t per_step() const { return closing_.size(); }
  void enqueue(std::int64_t steps) const;

 private:
  using List = std::vector<Action>;

  Action bind(const Command& command);
  Action bind_launch(const KernelInfo& kernel, std::vector<std::byte> arguments, int rows, int columns);
  Action bind_vector_product(const Command& command);
  Action bind_library(const Command& command, std::array<std::byte*, 3> factors);
  List bind(const Calls& calls, CUmodule module, const std::set<BlockId>& doubled, bool odd);

  Gpu& gpu_;
  Memory& memory_;
  Precision precision_;
  CUmodule precompiled_ = nullptr;
  std::optional<Blas> blas_;

  // Indexed by the parity of the steps still to come, so that the last step uses each doubled block's own memory.
  std::array<List, 2> opening_;
  std::array<List, 2> inner_;
  List closing_;
};

}  // namespace ganglion::cuda
