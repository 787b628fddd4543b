// Products that cuBLASLt finishes by adding a row vector and clamping at zero, which saves a pass over the result.
#pragma once

#include "engine/compiler/plan.hpp"
#include "engine/cuda/gpu.hpp"

struct cublasLtContext;

namespace ganglion::cuda {

struct ProductAddresses {
  const std::byte* a;
  const std::byte* b;
  std::byte* result;
};

class BlasLt {
 public:
  BlasLt(Gpu& gpu, Precision precision, std::span<std::byte> workspace);
  ~BlasLt();
  BlasLt(const BlasLt&) = delete;
  BlasLt& operator=(const BlasLt&) = delete;

  Action bind(const MatrixProduct& product, ProductAddresses at, const std::byte* row_vector, bool clamps);

 private:
  Gpu& gpu_;
  Precision precision_;
  std::span<std::byte> workspace_;
  cublasLtContext* handle_ = nullptr;
};

}  // namespace ganglion::cuda
