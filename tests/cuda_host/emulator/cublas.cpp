/* cublas.cpp: cuBLAS's handles and general matmuls. */
#include "matmul.h"

struct cublasContext {
    cudaStream_t stream;
    void *workspace;
};

using namespace emulator;

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "success" : "refused by the emulator";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    const Lock lock;
    if (refuse_during_capture("creating a cuBLAS handle")) return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = new cublasContext{};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    const Lock lock;
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    synchronize_device("destroying a cuBLAS handle");
    delete handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t) {
    return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = {stream, nullptr};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    const Lock lock;
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (reinterpret_cast<uintptr_t>(workspace) % 256 != 0 || !is_device_range(workspace, bytes))
        return reject(CUBLAS_STATUS_INVALID_VALUE,
                      "the workspace must be device memory, aligned to 256 bytes");
    handle->workspace = workspace;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void *alpha, const void *A, cudaDataType Atype, int lda, long long strideA, const void *B,
    cudaDataType Btype, int ldb, long long strideB, const void *beta, void *C, cudaDataType Ctype,
    int ldc, long long strideC, int batchCount, cublasComputeType_t, cublasGemmAlgo_t) {
    const Lock lock;
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (m < 0 || n < 0 || k < 0 || batchCount < 0)
        return reject(CUBLAS_STATUS_INVALID_VALUE, "a negative size");
    if (m == 0 || n == 0 || batchCount == 0) return CUBLAS_STATUS_SUCCESS;
    if (!alpha || !beta || is_device_range(alpha, 0) || is_device_range(beta, 0))
        return reject(CUBLAS_STATUS_INVALID_VALUE, "alpha and beta must point to host memory");
    if (is_capturing(handle->stream) && !handle->workspace)
        return reject(CUBLAS_STATUS_EXECUTION_FAILED,
                      "without a workspace, a captured matmul allocates memory");

    const bool ta = transa == CUBLAS_OP_T, tb = transb == CUBLAS_OP_T;
    const Matrices a = {A, Atype, ta ? k : m, ta ? m : k, lda, strideA};
    const Matrices b = {B, Btype, tb ? n : k, tb ? k : n, ldb, strideB};
    const Matrices c = {C, Ctype, m, n, ldc, strideC};
    const Matmul matmul = {a,
                           b,
                           c,
                           ta,
                           tb,
                           m,
                           n,
                           k,
                           batchCount,
                           *static_cast<const float *>(alpha),
                           *static_cast<const float *>(beta)};
    return enqueue_matmul(handle->stream, matmul);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void *alpha,
                            const void *A, cudaDataType Atype, int lda, const void *B,
                            cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
    return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, A, Atype, lda, 0, B,
                                      Btype, ldb, 0, beta, C, Ctype, ldc, 0, 1, computeType, algo);
}
