#pragma once

#include <array>

#include "engine/cuda/libraries/blas_lt.hpp"

struct cublasContext;

namespace ganglion::cuda {

// Empty if cuBLAS can be loaded.
std::string why_no_blas();

// The one kind of product that has a precompiled kernel. Unfused, all others go to cuBLAS.
bool is_vector_product(const Command& product);

class Blas {
 public:
  Blas(Gpu& gpu, Precision precision);
  ~Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  Action bind(const Command& command, std::array<std::byte*, 3> factors);

  BlasLt& lt();

 private:
  Action bind_in_bf16(const Command& command, std::array<std::byte*, 3> factors);

  Gpu& gpu_;
  Precision precision_;
  std::byte* workspace_ = nullptr;
  std::byte* packed_ = nullptr;  // the factors of one product in bf16
  std::size_t packed_bytes_ = 0;
  cublasContext* handle_ = nullptr;
  std::optional<BlasLt> lt_;
};

}  // namespace ganglion::cuda
