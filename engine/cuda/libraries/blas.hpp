#pragma once

#include "engine/cuda/libraries/blas_lt.hpp"

struct cublasContext;

namespace ganglion::cuda {

// Empty if cuBLAS can be loaded.
std::string why_no_blas();

// The one kind of product that has a precompiled kernel. Unfused, all others go to cuBLAS.
bool is_vector_product(const Command& product);
Action bind_vector_product(Gpu& gpu, const MatrixProduct& product, ProductAddresses at);

class Blas {
 public:
  Blas(Gpu& gpu, Precision precision);
  ~Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  // The action refers to the product's operands.
  Action bind(const MatrixProduct& product, ProductAddresses at);

  BlasLt& lt();

 private:
  Action bind_batch(const MatrixProduct& product, ProductAddresses at);

  Gpu& gpu_;
  Precision precision_;
  std::byte* workspace_ = nullptr;
  cublasContext* handle_ = nullptr;
  std::optional<BlasLt> lt_;
};

}  // namespace ganglion::cuda
