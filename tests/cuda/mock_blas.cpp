#include <cublasLt.h>
#include <cublas_v2.h>

#include "mock.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are cuBLAS's
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t /*lightHandle*/, cublasLtMatmulDesc_t /*operationDesc*/,
                                              cublasLtMatrixLayout_t /*Adesc*/, cublasLtMatrixLayout_t /*Bdesc*/,
                                              cublasLtMatrixLayout_t /*Cdesc*/, cublasLtMatrixLayout_t /*Ddesc*/,
                                              cublasLtMatmulPreference_t /*preference*/, int /*requestedAlgoCount*/,
                                              cublasLtMatmulHeuristicResult_t* /*heuristicResultsArray*/,
                                              int* returnAlgoCount) {
  *returnAlgoCount = 1;
  return CUBLAS_STATUS_SUCCESS;
}

MOCK_SUCCEEDS(cublasCreate)
MOCK_SUCCEEDS(cublasDestroy)
MOCK_SUCCEEDS(cublasSetStream)
MOCK_SUCCEEDS(cublasSetWorkspace)
MOCK_SUCCEEDS(cublasSetMathMode)
MOCK_SUCCEEDS(cublasSgemm)
MOCK_SUCCEEDS(cublasSgemmEx)
MOCK_SUCCEEDS(cublasSgemmStridedBatched)
MOCK_SUCCEEDS(cublasGetStatusString)
MOCK_SUCCEEDS(cublasLtCreate)
MOCK_SUCCEEDS(cublasLtDestroy)
MOCK_SUCCEEDS(cublasLtGetStatusString)
MOCK_SUCCEEDS(cublasLtMatmul)
MOCK_SUCCEEDS(cublasLtMatmulDescInit_internal)
MOCK_SUCCEEDS(cublasLtMatmulDescSetAttribute)
MOCK_SUCCEEDS(cublasLtMatmulPreferenceInit_internal)
MOCK_SUCCEEDS(cublasLtMatmulPreferenceSetAttribute)
MOCK_SUCCEEDS(cublasLtMatrixLayoutInit_internal)
// NOLINTEND(readability-identifier-naming)
