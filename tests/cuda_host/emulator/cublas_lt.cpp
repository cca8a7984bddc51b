/* cublas_lt.cpp: D = alpha op(A) op(B) + beta C + bias, and the descriptors that it takes. */
#include "cublasLt.h"
#include "matmul.h"

using namespace emulator;

struct cublasLtMatmulDescOpaque_t {
    int32_t transpose_a = CUBLAS_OP_N, transpose_b = CUBLAS_OP_N;
    uint32_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
    const void *bias = nullptr;
};

struct cublasLtMatrixLayoutOpaque_t {
    cudaDataType type;
    long long rows, columns, leading;

    Matrices at(const void *data) const { return {data, type, rows, columns, leading, 0}; }
};

struct cublasLtMatmulPreferenceOpaque_t {
    cublasLtMatmulAlgo_t promises = {0, {256, 256, 256, 256}};
    uint32_t reductions = 7;
};

namespace {

template <typename T> cublasStatus_t set(T &attribute, const void *value, size_t bytes) {
    if (bytes != sizeof attribute)
        return reject(CUBLAS_STATUS_INVALID_VALUE, "an attribute has the wrong size");
    std::memcpy(&attribute, value, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

template <typename T> cublasStatus_t destroy(T *descriptor) {
    delete descriptor;
    return CUBLAS_STATUS_SUCCESS;
}

bool shapes_agree(const Matmul &p, const Matrices &c) {
    return (p.transpose_a ? p.a.columns : p.a.rows) == p.m &&
           (p.transpose_b ? p.b.rows : p.b.columns) == p.n &&
           (p.transpose_b ? p.b.columns : p.b.rows) == p.k && c.type == p.c.type && c.rows == p.m &&
           c.columns == p.n && c.leading == p.c.leading;
}

} // namespace

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *operation, cublasComputeType_t,
                                        cudaDataType scale) {
    if (scale != CUDA_R_32F) return reject(CUBLAS_STATUS_NOT_SUPPORTED, "the scale must be fp32");
    *operation = new cublasLtMatmulDescOpaque_t;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t bytes) {
    switch (attribute) {
    case CUBLASLT_MATMUL_DESC_TRANSA: return set(operation->transpose_a, value, bytes);
    case CUBLASLT_MATMUL_DESC_TRANSB: return set(operation->transpose_b, value, bytes);
    case CUBLASLT_MATMUL_DESC_EPILOGUE: return set(operation->epilogue, value, bytes);
    default: return set(operation->bias, value, bytes);
    }
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
    return destroy(operation);
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
    *layout = new cublasLtMatrixLayoutOpaque_t{type, static_cast<long long>(rows),
                                               static_cast<long long>(columns), leading};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
    return destroy(layout);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *preference) {
    *preference = new cublasLtMatmulPreferenceOpaque_t;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t bytes) {
    cublasLtMatmulAlgo_t &promises = preference->promises;
    switch (attribute) {
    case CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES:
        return set(promises.workspace_bytes, value, bytes);
    case CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK:
        return set(preference->reductions, value, bytes);
    default:
        return set(promises.alignments[attribute - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES],
                   value, bytes);
    }
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
    return destroy(preference);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t results[],
                                              int *found) {
    if (!handle || wanted <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    *found = d->columns % 2 == 0;
    if (*found) results[0] = {preference->promises, 0, CUBLAS_STATUS_SUCCESS};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t a,
                              const void *B, cublasLtMatrixLayout_t b, const void *beta,
                              const void *C, cublasLtMatrixLayout_t c, void *D,
                              cublasLtMatrixLayout_t d, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspace_bytes, cudaStream_t stream) {
    const Lock lock;
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    const void *const matrices[] = {A, B, C, D};
    for (int i = 0; i < 4; i++)
        if (reinterpret_cast<uintptr_t>(matrices[i]) % algo->alignments[i] != 0)
            return reject(CUBLAS_STATUS_EXECUTION_FAILED,
                          "a matrix is less aligned than was promised");
    if (workspace_bytes < algo->workspace_bytes ||
        (workspace_bytes && !is_device_range(workspace, workspace_bytes)))
        return reject(CUBLAS_STATUS_INVALID_VALUE, "the workspace is smaller than was promised");

    const bool ta = operation->transpose_a == CUBLAS_OP_T,
               tb = operation->transpose_b == CUBLAS_OP_T;
    Matmul matmul = {a->at(A),
                     b->at(B),
                     d->at(D),
                     ta,
                     tb,
                     d->rows,
                     d->columns,
                     ta ? a->rows : a->columns,
                     1,
                     *static_cast<const float *>(alpha),
                     *static_cast<const float *>(beta),
                     C};
    if (operation->epilogue == CUBLASLT_EPILOGUE_BIAS) matmul.bias = operation->bias;
    if (!shapes_agree(matmul, c->at(C)))
        return reject(CUBLAS_STATUS_INVALID_VALUE, "the matrices' shapes do not agree");
    return enqueue_matmul(stream, matmul);
}
