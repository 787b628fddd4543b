#include "engine/cuda/libraries/blas.hpp"

#include <cublas_v2.h>

#include <algorithm>

#include "base/error.hpp"
#include "engine/compiler/passes/passes.hpp"
#include "kernels/core/bf16.hpp"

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
  return product.rows == 1 && !product.gemm()->transpose_a && layout_of(product) != Layout::library;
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

Blas::~Blas() {
  cublas().cublasDestroy(handle_);
  gpu_.release(workspace_);
  gpu_.release(packed_);
}

BlasLt& Blas::lt() { return lt_ ? *lt_ : lt_.emplace(gpu_, precision_, std::span(workspace_, workspace_bytes)); }

// cuBLAS is column-major, so it is asked for the transposed product.
Action Blas::bind(const Command& command, std::array<std::byte*, 3> factors) {
  // With a shorter side, rounding the factors takes longer than it saves.
  constexpr int shortest_side_for_bf16 = 512;
  const Gemm& gemm = *command.gemm();
  if (precision_ == Precision::bf16 && gpu_.architecture() >= 80 &&
      std::min({command.rows, command.columns, gemm.depth}) >= shortest_side_for_bf16)
    return bind_in_bf16(command, factors);
  return [this, &command, &gemm, factors] {
    const float alpha = 1;
    const float beta = command.operands[2].reads() ? 1 : 0;
    check_blas(cublas().cublasSgemm(handle_, operation(gemm.transpose_b), operation(gemm.transpose_a), command.columns,
                                    command.rows, gemm.depth, &alpha, reinterpret_cast<const float*>(factors[1]),
                                    command.operands[1].stride, reinterpret_cast<const float*>(factors[0]),
                                    command.operands[0].stride, &beta, reinterpret_cast<float*>(factors[2]),
                                    command.operands[2].stride));
  };
}

Action Blas::bind_in_bf16(const Command& command, std::array<std::byte*, 3> factors) {
  struct Packed {
    int rows;
    int columns;
    int quads;  // of a row, which tensor cores want to be a multiple of 16 bytes
    std::size_t offset;
  };
  const Gemm& gemm = *command.gemm();
  std::size_t bytes = 0;
  const auto lay_out = [&](int rows, int columns, bool is_transposed) {
    if (is_transposed) std::swap(rows, columns);
    const Packed packed{rows, columns, static_cast<int>(2 * ceil_div(columns, 8)), bytes};
    bytes += ceil_div(std::int64_t{8} * rows * packed.quads, 256) * 256;
    return packed;
  };
  const std::array sides{lay_out(command.rows, gemm.depth, gemm.transpose_a),
                         lay_out(gemm.depth, command.columns, gemm.transpose_b)};
  if (bytes > packed_bytes_) {
    gpu_.release(packed_);
    packed_ = gpu_.allocate(packed_bytes_ = bytes);
    if (packed_ == nullptr) throw std::runtime_error(gpu_.name() + " has no memory left for factors in bf16");
  }
  return [this, &command, &gemm, factors, sides, pack = gpu_.precompiled("PackBf16")] {
    for (const int side : {0, 1}) {
      auto [rows, columns, quads, offset] = sides[side];
      kernels::PackBf16 kernel{{reinterpret_cast<const float*>(factors[side]), 0, 1, 0},
                               {reinterpret_cast<kernels::Long*>(packed_ + offset), quads, 1, 0},
                               command.operands[side].stride,
                               columns};
      std::array<void*, 3> parameters{&kernel, &rows, &quads};
      gpu_.launch(pack, ceil_div(std::int64_t{rows} * quads, kernels::block_threads), parameters.data());
    }
    const float alpha = 1;
    const float beta = command.operands[2].reads() ? 1 : 0;
    check_blas(cublas().cublasSgemmEx(handle_, operation(gemm.transpose_b), operation(gemm.transpose_a),
                                      command.columns, command.rows, gemm.depth, &alpha, packed_ + sides[1].offset,
                                      CUDA_R_16BF, 4 * sides[1].quads, packed_ + sides[0].offset, CUDA_R_16BF,
                                      4 * sides[0].quads, &beta, factors[2], CUDA_R_32F, command.operands[2].stride));
  };
}

}  // namespace ganglion::cuda
