#pragma once

#include <array>

#include "engine/command.hpp"
#include "engine/cuda/gpu.hpp"

struct cublasContext;

namespace ganglion::cuda {

class Blas {
 public:
  Blas(Gpu& gpu, Precision precision);
  ~Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  void gemm(const Command& command, std::array<std::byte*, 3> factors) const;

 private:
  Gpu& gpu_;
  std::byte* workspace_ = nullptr;
  cublasContext* handle_ = nullptr;
};

}  // namespace ganglion::cuda
