// Sums over the ranks' GPUs.
#pragma once

#include <span>

#include "engine/cuda/gpu.hpp"
#include "engine/model/ranks.hpp"

namespace ganglion::cuda {

class Nccl {
 public:
  // Every rank makes one at the same point.
  Nccl(Gpu& gpu, Ranks& ranks);
  ~Nccl();
  Nccl(const Nccl&) = delete;
  Nccl& operator=(const Nccl&) = delete;

  // Not if a rank lacks the library, or two share a GPU. The answer is the same on all.
  bool is_usable() const { return communicator_ != nullptr; }

  // Puts the work on the stream, and does not wait for it.
  void sum(std::span<const std::span<float>> blocks) const;

 private:
  Gpu& gpu_;
  void* communicator_ = nullptr;
};

}  // namespace ganglion::cuda
