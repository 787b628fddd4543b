#include "engine/cuda/blas.hpp"

#include <cublas_v2.h>

#include "formats/error.hpp"

namespace ganglion::cuda {
namespace {

struct Cublas {
  Library library{fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR)};
  GANGLION_IMPORT(cublasCreate);
  GANGLION_IMPORT(cublasDestroy);
  GANGLION_IMPORT(cublasSetStream);
  GANGLION_IMPORT(cublasSetWorkspace);
  GANGLION_IMPORT(cublasSetMathMode);
  GANGLION_IMPORT(cublasSgemm);
  GANGLION_IMPORT(cublasGetStatusString);
};

const Cublas& cublas() {
  try {
    static const Cublas functions;
    return functions;
  } catch (const InputError& error) {
    refuse("this run needs cuBLAS, a part of the CUDA toolkit, and cannot load it: {}", error.what());
  }
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(fmt::format("cuBLAS failed: {}", cublas().cublasGetStatusString(status)));
  }
}

}  // namespace

Blas::Blas(Gpu& gpu, Precision precision) : gpu_(gpu) {
  // With a workspace of its own, cuBLAS allocates nothing inside a graph. Setting the stream would drop it.
  constexpr std::size_t workspace_bytes = std::size_t{32} << 20U;
  workspace_ = gpu.allocate(workspace_bytes);
  if (workspace_ == nullptr) throw std::runtime_error(gpu.name() + " has no memory left for cuBLAS");
  check(cublas().cublasCreate(&handle_));
  check(cublas().cublasSetStream(handle_, gpu.stream()));
  check(cublas().cublasSetWorkspace(handle_, workspace_, workspace_bytes));
  check(cublas().cublasSetMathMode(handle_,
                                   precision == Precision::fp32 ? CUBLAS_DEFAULT_MATH : CUBLAS_TF32_TENSOR_OP_MATH));
}

Blas::~Blas() {
  cublas().cublasDestroy(handle_);
  gpu_.release(workspace_);
}

// cuBLAS is column-major, so it is asked for the transposed product.
void Blas::gemm(const Command& command, std::array<std::byte*, 3> factors) const {
  const Gemm& gemm = *command.gemm();
  const float alpha = 1;
  const float beta = command.operands[2].reads() ? 1 : 0;
  check(cublas().cublasSgemm(handle_, gemm.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
                             gemm.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, command.columns, command.rows, gemm.depth,
                             &alpha, reinterpret_cast<const float*>(factors[1]), command.operands[1].stride,
                             reinterpret_cast<const float*>(factors[0]), command.operands[0].stride, &beta,
                             reinterpret_cast<float*>(factors[2]), command.operands[2].stride));
}

}  // namespace ganglion::cuda
