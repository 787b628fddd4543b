#include "engine/cuda/libraries/blas.hpp"

#include <cublas_v2.h>

#include <algorithm>

#include "base/error.hpp"
#include "engine/compiler/passes/passes.hpp"
#include "engine/cuda/precompiled_launches.hpp"
#include "kernels/core/basic.hpp"

namespace ganglion::cuda {
namespace {

// With a workspace of its own, cuBLAS allocates nothing inside a graph. Setting the stream would drop it.
constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;

struct Cublas {
  Library library{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)};
  GANGLION_IMPORT(cublasCreate);
  GANGLION_IMPORT(cublasDestroy);
  GANGLION_IMPORT(cublasSetStream);
  GANGLION_IMPORT(cublasSetWorkspace);
  GANGLION_IMPORT(cublasSetMathMode);
  GANGLION_IMPORT(cublasSgemm);
  GANGLION_IMPORT(cublasSgemmEx);
  GANGLION_IMPORT(cublasSgemmStridedBatched);
  GANGLION_IMPORT(cublasGetStatusString);
};

const Cublas& cublas() {
  static const Cublas functions;
  return functions;
}

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(fmt::format("cuBLAS failed: {}", cublas().cublasGetStatusString(status)));
  }
}

const float* floats_at(const std::byte* start) { return reinterpret_cast<const float*>(start); }
float* floats_at(std::byte* start) { return reinterpret_cast<float*>(start); }

cublasOperation_t operation(bool is_transposed) { return is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

}  // namespace

std::string why_no_blas() {
  try {
    cublas();
    return "";
  } catch (const InputError& error) {
    return fmt::format("cuBLAS, a part of the CUDA toolkit, cannot be used ({})", error.what());
  }
}

bool is_vector_product(const Command& product) {
  return product.rows == 1 && !product.product().transpose_a && job_kind_of(product) != JobKind::library;
}

Action bind_vector_product(Gpu& gpu, const MatrixProduct& product, ProductAddresses at) {
  const kernels::VectorProduct kernel{
      .vector = {floats_at(at.a), 0, 1, 0},
      .matrix = {floats_at(at.b), 0, 1, 0},
      .result = {floats_at(at.result), 1, 1, static_cast<short>(!product.result.reads())},
      .result_stride = product.b.layout.axis(-1).stride,
      .depth_stride = product.b.layout.axis(-2).stride};
  return bind_precompiled(gpu, Launch::of(kernel), product.columns, product.depth);
}

Blas::Blas(Gpu& gpu, Precision precision) : gpu_(gpu), precision_(precision) {
  if (const std::string obstacle = why_no_blas(); !obstacle.empty())
    refuse("{}; install it, name its toolkit in CUDA_HOME, or run on the CPU", obstacle);
  workspace_ = gpu.allocate(workspace_bytes);
  if (workspace_ == nullptr) throw std::runtime_error(gpu.name() + " has no memory left for cuBLAS");
  check_blas(cublas().cublasCreate(&handle_));
  check_blas(cublas().cublasSetStream(handle_, gpu.stream()));
  check_blas(cublas().cublasSetWorkspace(handle_, workspace_, workspace_bytes));
  const int rounding = precision == Precision::fp32 ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH;
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): cuBLAS takes the flag in this way
  const auto mode = static_cast<cublasMath_t>(rounding | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  check_blas(cublas().cublasSetMathMode(handle_, mode));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the library was loaded when this was made
Blas::~Blas() {
  cublas().cublasDestroy(handle_);
  gpu_.release(workspace_);
}

BlasLt& Blas::lt() { return lt_ ? *lt_ : lt_.emplace(gpu_, precision_, std::span(workspace_, workspace_bytes)); }

// cuBLAS is column-major, so it is asked for the transposed product.
Action Blas::bind(const MatrixProduct& product, ProductAddresses at) {
  if (product.batch > 1) return bind_batch(product, at);
  return [this, product, at] {
    const float alpha = 1;
    const float beta = product.result.reads() ? 1 : 0;
    if (product.a.type == ElementType::bf16) {
      return check_blas(cublas().cublasSgemmEx(
          handle_, operation(product.transpose_b), operation(product.transpose_a), product.columns, product.rows,
          product.depth, &alpha, at.b, CUDA_R_16BF, product.b.stride(), at.a, CUDA_R_16BF, product.a.stride(), &beta,
          at.result, product.result.type == ElementType::bf16 ? CUDA_R_16BF : CUDA_R_32F, product.result.stride()));
    }
    check_blas(cublas().cublasSgemm(handle_, operation(product.transpose_b), operation(product.transpose_a),
                                    product.columns, product.rows, product.depth, &alpha, floats_at(at.b),
                                    product.b.stride(), floats_at(at.a), product.a.stride(), &beta,
                                    floats_at(at.result), product.result.stride()));
  };
}

// One call takes the longest of the batch axes. Any others are a loop of calls.
Action Blas::bind_batch(const MatrixProduct& product, ProductAddresses at) {
  const std::span<const StridedAxis> axes = product.result.layout.batch_axes();
  const std::ptrdiff_t longest = std::ranges::max_element(axes, {}, &StridedAxis::length) - axes.begin();
  const int count = axes[longest].length;
  const auto other_axes = [&](const Operand& operand) {
    StridedAxes others(operand.layout.axes.begin(), operand.layout.axes.end() - 2);
    others.erase(others.begin() + longest);
    return others;
  };
  return [this, product, at, longest, count, of_a = other_axes(product.a), of_b = other_axes(product.b),
          of_result = other_axes(product.result)] {
    const float alpha = 1;
    const float beta = product.result.reads() ? 1 : 0;
    for (int call = 0; call < product.batch / count; ++call) {
      check_blas(cublas().cublasSgemmStridedBatched(
          handle_, operation(product.transpose_b), operation(product.transpose_a), product.columns, product.rows,
          product.depth, &alpha, floats_at(at.b) + distance_of(of_b, call), product.b.stride(),
          product.b.layout.axes[longest].stride, floats_at(at.a) + distance_of(of_a, call), product.a.stride(),
          product.a.layout.axes[longest].stride, &beta, floats_at(at.result) + distance_of(of_result, call),
          product.result.stride(), product.result.layout.axes[longest].stride, count));
    }
  };
}

}  // namespace ganglion::cuda
