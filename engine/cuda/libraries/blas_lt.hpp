// Products that cuBLASLt finishes with a bias and a rectifier, which saves a pass over the result.
#pragma once

#include <array>

#include "engine/compiler/plan.hpp"
#include "engine/cuda/gpu.hpp"

struct cublasLtContext;

namespace ganglion::cuda {

class BlasLt {
 public:
  BlasLt(Gpu& gpu, Precision precision, std::span<std::byte> workspace);
  ~BlasLt();
  BlasLt(const BlasLt&) = delete;
  BlasLt& operator=(const BlasLt&) = delete;

  // `result` has the layout of the product's own.
  Action bind(const Command& product, std::array<const std::byte*, 2> factors, const std::byte* bias, std::byte* result,
              bool rectifies);

 private:
  Gpu& gpu_;
  Precision precision_;
  std::span<std::byte> workspace_;
  cublasLtContext* handle_ = nullptr;
};

}  // namespace ganglion::cuda
