#include "nn/cuda/blas.h"

#include <algorithm>
#include <climits>
#include <cublas_v2.h>

#include "nn/cuda/library.h"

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

struct Blas {
    decltype(&cublasCreate) create;
    decltype(&cublasDestroy) destroy;
    decltype(&cublasSetStream) set_stream;
    decltype(&cublasSetWorkspace) set_workspace;
    decltype(&cublasSetMathMode) set_math_mode;
    decltype(&cublasGetStatusString) status_text;
    decltype(static_cast<Gemm *>(cublasGemmEx)) gemm;
    decltype(static_cast<BatchedGemm *>(cublasGemmStridedBatchedEx)) batched_gemm;
    cublasHandle_t handle;
    void *workspace;
};

namespace {

bool check(Gpu &gpu, cublasStatus_t status, const char *what) {
    if (status != CUBLAS_STATUS_SUCCESS)
        gpu_fail(gpu, ERR_DEVICE, "GPU %d: cuBLAS: %s: %s", gpu.device, what,
                 gpu.blas->status_text(status));
    return gpu.status == OK;
}

bool load(Gpu &gpu, Blas &blas) {
    void *library = library_open(gpu, "libcublas.so." SYMBOL_NAME(CUBLAS_VER_MAJOR));
    if (!library) return false;
    library_find(gpu, library, SYMBOL_NAME(cublasCreate), blas.create);
    library_find(gpu, library, SYMBOL_NAME(cublasDestroy), blas.destroy);
    library_find(gpu, library, SYMBOL_NAME(cublasSetStream), blas.set_stream);
    library_find(gpu, library, SYMBOL_NAME(cublasSetWorkspace), blas.set_workspace);
    library_find(gpu, library, SYMBOL_NAME(cublasSetMathMode), blas.set_math_mode);
    library_find(gpu, library, SYMBOL_NAME(cublasGetStatusString), blas.status_text);
    library_find(gpu, library, SYMBOL_NAME(cublasGemmEx), blas.gemm);
    library_find(gpu, library, SYMBOL_NAME(cublasGemmStridedBatchedEx), blas.batched_gemm);
    return gpu.status == OK;
}

cudaDataType data_type(const Matrix &m) { return m.type == TYPE_BF16 ? CUDA_R_16BF : CUDA_R_32F; }
cublasOperation_t operation(const Matrix &m) { return m.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

/* Of a batch of windows onto one buffer, the elements that they share count once. */
double bytes_of(const Matrix &m, size_t rows, size_t columns, size_t batch) {
    const size_t stored_rows = m.is_transposed ? columns : rows;
    const size_t span = (batch - 1) * m.batch_stride + stored_rows * m.row_stride;
    return double(std::min(span, batch * rows * columns) * type_bytes(m.type));
}

Cost cost_of(const char *name, const Product &p) {
    const double bytes = bytes_of(p.left, p.rows, p.depth, p.batch) +
                         bytes_of(p.right, p.depth, p.columns, p.batch) +
                         bytes_of(p.result, p.rows, p.columns, p.batch) * (1 + p.accumulate);
    return {name, bytes, 2.0 * double(p.batch * p.rows) * double(p.columns * p.depth)};
}

/* cuBLAS reads row-major memory as its transpose, so it is asked for result^T = right^T left^T. */
cublasStatus_t submit(const Blas &blas, const Product &p) {
    const Matrix &a = p.right, &b = p.left, &c = p.result;
    const int m = int(p.columns), n = int(p.rows), k = int(p.depth);
    const float alpha = 1, beta = p.accumulate ? 1 : 0;
    void *result = const_cast<void *>(c.data);
    if (p.batch == 1)
        return blas.gemm(blas.handle, operation(a), operation(b), m, n, k, &alpha, a.data,
                         data_type(a), int(a.row_stride), b.data, data_type(b), int(b.row_stride),
                         &beta, result, data_type(c), int(c.row_stride), CUBLAS_COMPUTE_32F,
                         CUBLAS_GEMM_DEFAULT);
    using Stride = long long;
    return blas.batched_gemm(blas.handle, operation(a), operation(b), m, n, k, &alpha, a.data,
                             data_type(a), int(a.row_stride), Stride(a.batch_stride), b.data,
                             data_type(b), int(b.row_stride), Stride(b.batch_stride), &beta, result,
                             data_type(c), int(c.row_stride), Stride(c.batch_stride), int(p.batch),
                             CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

} // namespace

void blas_open(Gpu &gpu, int major_version) {
    Blas &blas = *(gpu.blas = new Blas{});
    /* With a workspace of its own cuBLAS allocates nothing during a capture. The sizes are its
     * manual's. */
    const size_t workspace_bytes = major_version >= 9 ? 32 << 20 : 4 << 20;
    if (!load(gpu, blas) || !check(gpu, blas.create(&blas.handle), "starting")) return;
    if (!gpu_check(gpu, cudaMalloc(&blas.workspace, workspace_bytes),
                   "allocating cuBLAS's workspace"))
        return;
    /* In this order: setting the stream drops the workspace. */
    check(gpu, blas.set_stream(blas.handle, gpu.stream), "setting the stream");
    check(gpu, blas.set_workspace(blas.handle, blas.workspace, workspace_bytes),
          "setting the workspace");
    check(gpu, blas.set_math_mode(blas.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
          "setting the mode");
}

void blas_close(Gpu &gpu) {
    if (!gpu.blas) return;
    if (gpu.blas->handle) gpu.blas->destroy(gpu.blas->handle);
    cudaFree(gpu.blas->workspace);
    delete gpu.blas;
}

void blas_multiply(Gpu &gpu, const char *name, const Product &p) {
    if (std::max({p.rows, p.columns, p.depth, p.left.row_stride, p.right.row_stride,
                  p.result.row_stride}) > INT_MAX)
        gpu_fail(gpu, ERR_LIMIT,
                 "%s: a matrix has more than %d rows or columns; use a smaller batch", name,
                 INT_MAX);
    if (gpu.status != OK) return;
    profile_begin(gpu);
    check(gpu, submit(*gpu.blas, p), name);
    profile_end(gpu, cost_of(name, p));
}
