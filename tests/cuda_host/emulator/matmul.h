/* matmul.h: C = alpha op(A) op(B) + beta C, for the emulators of cuBLAS and cuBLASLt. */
#pragma once
#include "cublas_v2.h"
#include "cuda_bf16.h"
#include "emulator.h"

namespace emulator {

/* A batch of column-major matrices as they are stored, before any transposition. */
struct Matrices {
    const void *data;
    cudaDataType type;
    long long rows, columns, leading, stride;

    size_t element_bytes() const { return type == CUDA_R_32F ? 4 : 2; }
    long long index(int matrix, long long row, long long column) const {
        return matrix * stride + column * leading + row;
    }
    size_t span_bytes(int count) const {
        return rows && columns
                   ? static_cast<size_t>(index(count - 1, rows, columns - 1)) * element_bytes()
                   : 0;
    }
    float read(long long at) const {
        if (type == CUDA_R_32F) return static_cast<const float *>(data)[at];
        return __bfloat162float(static_cast<const __nv_bfloat16 *>(data)[at]);
    }
    void write(long long at, float value) const {
        if (type == CUDA_R_32F)
            static_cast<float *>(const_cast<void *>(data))[at] = value;
        else
            static_cast<__nv_bfloat16 *>(const_cast<void *>(data))[at] = __float2bfloat16(value);
    }
};

struct Matmul {
    Matrices a, b, c;
    bool transpose_a, transpose_b;
    long long m, n, k;
    int count;
    float alpha, beta;
    const void *addend = nullptr; /* What beta multiplies, if not c itself. Laid out like c. */
    const void *bias = nullptr;   /* [m], in c's type. */
};

/* Says why on standard error, and returns `status`. */
cublasStatus_t reject(cublasStatus_t status, const char *reason);
/* Checks it against the manual's argument rules and table of types first. */
cublasStatus_t enqueue_matmul(cudaStream_t stream, const Matmul &matmul);

} // namespace emulator
