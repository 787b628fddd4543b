#include "engine/cuda/libraries/blas_lt.hpp"

#include <cublasLt.h>

#include <bit>

#include "base/error.hpp"

namespace ganglion::cuda {
namespace {

struct CublasLt {
  Library library{fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR)};
  GANGLION_IMPORT(cublasLtCreate);
  GANGLION_IMPORT(cublasLtDestroy);
  GANGLION_IMPORT(cublasLtGetStatusString);
  GANGLION_IMPORT(cublasLtMatmul);
  GANGLION_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  GANGLION_IMPORT(cublasLtMatmulDescInit_internal);
  GANGLION_IMPORT(cublasLtMatmulDescSetAttribute);
  GANGLION_IMPORT(cublasLtMatmulPreferenceInit_internal);
  GANGLION_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  GANGLION_IMPORT(cublasLtMatrixLayoutInit_internal);
};

// cuBLAS needs this library itself, and has been loaded.
const CublasLt& lt() {
  static const CublasLt functions;
  return functions;
}

void check_lt(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(fmt::format("cuBLASLt failed: {}", lt().cublasLtGetStatusString(status)));
}

// Column-major, so a row-major matrix appears transposed.
cublasLtMatrixLayoutOpaque_t layout_of(const Operand& matrix) {
  const bool is_transposed = matrix.layout.is_transposed();
  const int rows = matrix.layout.axis(is_transposed ? -1 : -2).length;
  const int columns = matrix.layout.axis(is_transposed ? -2 : -1).length;
  cublasLtMatrixLayoutOpaque_t layout{};
  check_lt(lt().cublasLtMatrixLayoutInit_internal(&layout, sizeof layout,
                                                  matrix.type == ElementType::bf16 ? CUDA_R_16BF : CUDA_R_32F, columns,
                                                  rows, matrix.stride()));
  return layout;
}

// The library assumes 256 bytes unless told.
std::uint32_t alignment_of(const std::byte* start, const Operand& matrix) {
  const std::uintptr_t bits = std::bit_cast<std::uintptr_t>(start) | matrix.stride() * element_size(matrix.type) | 256U;
  return 1U << static_cast<unsigned>(std::countr_zero(bits));
}

}  // namespace

BlasLt::BlasLt(Gpu& gpu, Precision precision, std::span<std::byte> workspace)
    : gpu_(gpu), precision_(precision), workspace_(workspace) {
  check_lt(lt().cublasLtCreate(&handle_));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the library was loaded when this was made
BlasLt::~BlasLt() { lt().cublasLtDestroy(handle_); }

Action BlasLt::bind(const MatrixProduct& product, ProductAddresses at, const std::byte* row_vector, bool clamps) {
  const bool is_in_bf16 = product.a.type == ElementType::bf16;
  cublasLtMatmulDescOpaque_t task{};
  check_lt(lt().cublasLtMatmulDescInit_internal(
      &task, sizeof task,
      precision_ == Precision::fp32 || is_in_bf16 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F));
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    check_lt(lt().cublasLtMatmulDescSetAttribute(&task, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, product.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_TRANSB, product.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, clamps ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, row_vector);
  auto a = layout_of(product.a);
  auto b = layout_of(product.b);
  auto c = layout_of(product.result);

  cublasLtMatmulPreferenceOpaque_t preference{};
  check_lt(lt().cublasLtMatmulPreferenceInit_internal(&preference, sizeof preference));
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check_lt(lt().cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{workspace_.size()});
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(at.b, product.b));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(at.a, product.a));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(at.result, product.result));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(at.result, product.result));
  if (is_in_bf16)
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  cublasLtMatmulHeuristicResult_t chosen{};
  int found = 0;
  check_lt(lt().cublasLtMatmulAlgoGetHeuristic(handle_, &task, &b, &a, &c, &c, &preference, 1, &chosen, &found));
  if (found == 0) check_lt(CUBLAS_STATUS_NOT_SUPPORTED);

  return [=, this]() mutable {
    const float alpha = 1;
    const float beta = 0;
    check_lt(lt().cublasLtMatmul(handle_, &task, &alpha, at.b, &b, at.a, &a, &beta, at.result, &c, at.result, &c,
                                 &chosen.algo, workspace_.data(), workspace_.size(), gpu_.stream()));
  };
}

}  // namespace ganglion::cuda
