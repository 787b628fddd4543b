#include "engine/cuda/libraries/blas.hpp"

#include <cublas_v2.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "engine/compiler/passes/passes.hpp"
#include "engine/cuda/precompiled_launches.hpp"
#include "kernels/core/basic.hpp"
#include "kernels/core/convert.hpp"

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
  check_blas(cublas().cublasSetMathMode(
      handle_, precision == Precision::fp32 ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the library was loaded when this was made
Blas::~Blas() {
  cublas().cublasDestroy(handle_);
  gpu_.release(workspace_);
  gpu_.release(packed_);
}

BlasLt& Blas::lt() { return lt_ ? *lt_ : lt_.emplace(gpu_, precision_, std::span(workspace_, workspace_bytes)); }

// cuBLAS is column-major, so it is asked for the transposed product.
Action Blas::bind(const MatrixProduct& product, ProductAddresses at) {
  // With a shorter side, rounding the factors takes longer than it saves.
  constexpr int shortest_side_for_bf16 = 512;
  if (product.batch > 1) return bind_batch(product, at);
  if (precision_ == Precision::bf16 && gpu_.architecture() >= 80 &&
      std::min({product.rows, product.columns, product.depth}) >= shortest_side_for_bf16)
    return bind_in_bf16(product, at);
  return [this, product, at] {
    const float alpha = 1;
    const float beta = product.result.reads() ? 1 : 0;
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

Action Blas::bind_in_bf16(const MatrixProduct& product, ProductAddresses at) {
  struct Packed {
    int rows;
    int columns;
    int quads;  // of a row, which tensor cores want to be a multiple of 16 bytes
    std::size_t offset;
  };
  std::size_t bytes = 0;
  const auto lay_out = [&](int rows, int columns, bool is_transposed) {
    if (is_transposed) std::swap(rows, columns);
    const Packed packed{rows, columns, static_cast<int>(2 * ceil_div(columns, 8)), bytes};
    bytes += ceil_div(std::int64_t{8} * rows * packed.quads, 256) * 256;
    return packed;
  };
  const std::array sides{lay_out(product.rows, product.depth, product.transpose_a),
                         lay_out(product.depth, product.columns, product.transpose_b)};
  if (bytes > packed_bytes_) {
    gpu_.release(packed_);
    packed_ = gpu_.allocate(packed_bytes_ = bytes);
    if (packed_ == nullptr) throw std::runtime_error(gpu_.name() + " has no memory left for factors in bf16");
  }
  return [this, product, at, sides, pack = gpu_.precompiled("PackBf16")] {
    for (const int side : {0, 1}) {
      auto [rows, columns, quads, offset] = sides[side];
      kernels::PackBf16 kernel{{floats_at(side == 0 ? at.a : at.b), 0, 1, 0},
                               {reinterpret_cast<kernels::Long*>(packed_ + offset), quads, 1, 0},
                               (side == 0 ? product.a : product.b).stride(),
                               columns};
      std::array<void*, 3> parameters{&kernel, &rows, &quads};
      gpu_.launch(pack, ceil_div(std::int64_t{rows} * quads, kernels::block_threads), parameters.data());
    }
    const float alpha = 1;
    const float beta = product.result.reads() ? 1 : 0;
    check_blas(cublas().cublasSgemmEx(handle_, operation(product.transpose_b), operation(product.transpose_a),
                                      product.columns, product.rows, product.depth, &alpha, packed_ + sides[1].offset,
                                      CUDA_R_16BF, 4 * sides[1].quads, packed_ + sides[0].offset, CUDA_R_16BF,
                                      4 * sides[0].quads, &beta, at.result, CUDA_R_32F, product.result.stride()));
  };
}

}  // namespace ganglion::cuda
