/* cublas.cpp: C = alpha op(A) op(B) + beta C, with the argument rules and type table of the cuBLAS
 * manual. */
#include <vector>

#include "cublas_v2.h"
#include "cuda_bf16.h"
#include "standin.h"

struct cublasContext {
    cudaStream_t stream;
    void *workspace;
};

using namespace standin;

namespace {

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

struct Product {
    Matrices a, b, c;
    bool transpose_a, transpose_b;
    long long m, n, k;
    int count;
    float alpha, beta;
};

/* Not instrumented, for speed: it touches only the two vectors of multiply(). */
__attribute__((no_sanitize("address", "undefined"), noinline)) void
add_scaled(float *__restrict sums, const float *__restrict column, float scale, long long rows) {
    for (long long row = 0; row < rows; row++) sums[row] += scale * column[row];
}

void multiply(const Product &p, int matrix) {
    std::vector<float> a(static_cast<size_t>(p.m * p.k)), sums(static_cast<size_t>(p.m));
    for (long long l = 0; l < p.k; l++)
        for (long long i = 0; i < p.m; i++)
            a.data()[l * p.m + i] =
                p.a.read(p.transpose_a ? p.a.index(matrix, l, i) : p.a.index(matrix, i, l));
    for (long long j = 0; j < p.n; j++) {
        std::fill(sums.begin(), sums.end(), 0.0f);
        for (long long l = 0; l < p.k; l++) {
            const float b =
                p.b.read(p.transpose_b ? p.b.index(matrix, j, l) : p.b.index(matrix, l, j));
            add_scaled(sums.data(), a.data() + l * p.m, b, p.m);
        }
        for (long long i = 0; i < p.m; i++) {
            const long long at = p.c.index(matrix, i, j);
            /* With beta zero, C need not hold numbers. */
            p.c.write(at, p.alpha * sums.data()[i] + (p.beta == 0 ? 0 : p.beta * p.c.read(at)));
        }
    }
}

cublasStatus_t reject(cublasStatus_t status, const char *reason) {
    refuse(cudaErrorInvalidValue, "cuBLAS: %s", reason);
    return status;
}

bool overlap(const Matrices &x, const Matrices &y, int count) {
    const char *first_x = static_cast<const char *>(x.data),
               *first_y = static_cast<const char *>(y.data);
    return first_x < first_y + y.span_bytes(count) && first_y < first_x + x.span_bytes(count);
}

/* The results must share no element: they lie one after another, or side by side within the leading
 * dimension. */
bool results_are_disjoint(const Matrices &c, int count) {
    if (count == 1 || c.stride >= c.index(0, c.rows, c.columns - 1)) return true;
    return c.stride >= c.rows && c.index(count - 1, c.rows, 0) <= c.leading;
}

cublasStatus_t check_types(const Product &p) {
    if (p.a.type != p.b.type || (p.a.type == CUDA_R_32F && p.c.type != CUDA_R_32F))
        return reject(CUBLAS_STATUS_NOT_SUPPORTED, "this combination of types is not in the table");
    if (p.a.type == CUDA_R_16BF && device_architecture < 80)
        return reject(CUBLAS_STATUS_ARCH_MISMATCH, "bf16 needs sm_80");
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t check_layout(const Product &p) {
    for (const Matrices *x : {&p.a, &p.b, &p.c}) {
        if (x->leading < std::max(1LL, x->rows))
            return reject(CUBLAS_STATUS_INVALID_VALUE,
                          "a leading dimension is less than the number of rows");
        if (reinterpret_cast<uintptr_t>(x->data) % x->element_bytes() != 0)
            return reject(CUBLAS_STATUS_INVALID_VALUE, "a matrix is not aligned to its type");
        if (x->stride < 0 || !is_device_range(x->data, x->span_bytes(p.count)))
            return reject(CUBLAS_STATUS_EXECUTION_FAILED,
                          "a matrix is not wholly in device memory");
    }
    if (overlap(p.c, p.a, p.count) || overlap(p.c, p.b, p.count) ||
        !results_are_disjoint(p.c, p.count))
        return reject(CUBLAS_STATUS_INVALID_VALUE,
                      "a result overlaps an operand or another result");
    return CUBLAS_STATUS_SUCCESS;
}

} // namespace

const char *cublasGetStatusString(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS ? "success" : "refused by the host stand-in";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    const Lock lock;
    if (refuse_during_capture("creating a cuBLAS handle")) return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = new cublasContext{};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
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
                      "without a workspace, a captured product allocates memory");

    const bool ta = transa == CUBLAS_OP_T, tb = transb == CUBLAS_OP_T;
    const Matrices a = {A, Atype, ta ? k : m, ta ? m : k, lda, strideA};
    const Matrices b = {B, Btype, tb ? n : k, tb ? k : n, ldb, strideB};
    const Matrices c = {C, Ctype, m, n, ldc, strideC};
    const Product product = {a,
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
    if (const cublasStatus_t status = check_types(product)) return status;
    if (const cublasStatus_t status = check_layout(product)) return status;
    const cudaError_t error = enqueue(handle->stream, [product] {
        for (int matrix = 0; matrix < product.count; matrix++) multiply(product, matrix);
    });
    return error ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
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
