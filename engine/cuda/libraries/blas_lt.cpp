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
cublasLtMatrixLayoutOpaque_t layout_of(int rows, int columns, bool is_transposed, int stride) {
  if (is_transposed) std::swap(rows, columns);
  cublasLtMatrixLayoutOpaque_t layout{};
  check_lt(lt().cublasLtMatrixLayoutInit_internal(&layout, sizeof layout, CUDA_R_32F, columns, rows, stride));
  return layout;
}

// The library assumes 256 bytes unless told.
std::uint32_t alignment_of(const std::byte* start, int stride) {
  const std::uintptr_t bits = std::bit_cast<std::uintptr_t>(start) | stride * sizeof(float) | 256U;
  return 1U << static_cast<unsigned>(std::countr_zero(bits));
}

}  // namespace

BlasLt::BlasLt(Gpu& gpu, Precision precision, std::span<std::byte> workspace)
    : gpu_(gpu), precision_(precision), workspace_(workspace) {
  check_lt(lt().cublasLtCreate(&handle_));
}

BlasLt::~BlasLt() { lt().cublasLtDestroy(handle_); }

Action BlasLt::bind(const Command& product, std::array<const std::byte*, 2> factors, const std::byte* bias,
                    std::byte* result, bool rectifies) {
  const Gemm& gemm = *product.gemm();
  const auto stride = [&](int operand) { return product.operands[operand].stride; };
  cublasLtMatmulDescOpaque_t task{};
  check_lt(lt().cublasLtMatmulDescInit_internal(
      &task, sizeof task, precision_ == Precision::fp32 ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_FAST_TF32,
      CUDA_R_32F));
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    check_lt(lt().cublasLtMatmulDescSetAttribute(&task, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSA, gemm.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_TRANSB, gemm.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, rectifies ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS);
  set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  auto a = layout_of(product.rows, gemm.depth, gemm.transpose_a, stride(0));
  auto b = layout_of(gemm.depth, product.columns, gemm.transpose_b, stride(1));
  auto c = layout_of(product.rows, product.columns, false, stride(2));

  cublasLtMatmulPreferenceOpaque_t preference{};
  check_lt(lt().cublasLtMatmulPreferenceInit_internal(&preference, sizeof preference));
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check_lt(lt().cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
  };
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{workspace_.size()});
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(factors[1], stride(1)));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(factors[0], stride(0)));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment_of(result, stride(2)));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment_of(result, stride(2)));
  cublasLtMatmulHeuristicResult_t chosen{};
  int found = 0;
  check_lt(lt().cublasLtMatmulAlgoGetHeuristic(handle_, &task, &b, &a, &c, &c, &preference, 1, &chosen, &found));
  if (found == 0) check_lt(CUBLAS_STATUS_NOT_SUPPORTED);

  return [=, this]() mutable {
    const float alpha = 1;
    const float beta = 0;
    check_lt(lt().cublasLtMatmul(handle_, &task, &alpha, factors[1], &b, factors[0], &a, &beta, result, &c, result, &c,
                                 &chosen.algo, workspace_.data(), workspace_.size(), gpu_.stream()));
  };
}

}  // namespace ganglion::cuda
