/* blas_state.h: the inside of a Blas, for the two files that call cuBLAS and cuBLASLt. */
#pragma once
#include <cublas_v2.h>

#include "nn/cuda/blas.h"

/* Spelt out, because the header overloads both for C++. The casts below fail to compile if they
 * differ from it. */
using Gemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                            const void *, const void *, cudaDataType, int, const void *,
                            cudaDataType, int, const void *, void *, cudaDataType, int,
                            cublasComputeType_t, cublasGemmAlgo_t);
using BatchedGemm = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                   int, const void *, const void *, cudaDataType, int, long long,
                                   const void *, cudaDataType, int, long long, const void *, void *,
                                   cudaDataType, int, long long, int, cublasComputeType_t,
                                   cublasGemmAlgo_t);

struct BlasLt;

struct Blas {
    decltype(&cublasCreate) create;
    decltype(&cublasDestroy) destroy;
    decltype(&cublasSetStream) set_stream;
    decltype(&cublasSetWorkspace) set_workspace;
    decltype(&cublasSetMathMode) set_math_mode;
    decltype(&cublasGetStatusString) status_text;
    decltype(static_cast<Gemm *>(cublasGemmEx)) gemm;
    decltype(static_cast<BatchedGemm *>(cublasGemmStridedBatchedEx)) batched_gemm;
    cublasHandle_t handle; /* Serves cuBLASLt too. */
    void *workspace;
    size_t workspace_bytes;
    BlasLt *lt;
};

inline cudaDataType data_type(const Matrix &m) {
    return m.type == TYPE_BF16 ? CUDA_R_16BF : CUDA_R_32F;
}
inline cublasOperation_t operation(const Matrix &m) {
    return m.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

/* Like gpu_check. */
bool blas_check(Gpu &gpu, cublasStatus_t status, const char *what);
Cost blas_cost(const char *name, const Matmul &matmul);

void blas_lt_open(Gpu &gpu);
void blas_lt_close(Gpu &gpu);
