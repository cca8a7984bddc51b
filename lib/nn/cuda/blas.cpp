#include "nn/cuda/blas.h"

#include <algorithm>
#include <climits>

#include "nn/cuda/blas_state.h"
#include "nn/cuda/library.h"

namespace {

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

/* Of a batch of windows onto one buffer, the elements that they share count once. */
double bytes_of(const Matrix &m, size_t rows, size_t columns, size_t batch) {
    const size_t stored_rows = m.is_transposed ? columns : rows;
    const size_t span = (batch - 1) * m.batch_stride + stored_rows * m.row_stride;
    return double(std::min(span, batch * rows * columns) * type_bytes(m.type));
}

/* cuBLAS reads row-major memory as its transpose, so it is asked for result^T = right^T left^T. */
cublasStatus_t submit(const Blas &blas, const Matmul &p) {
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

bool blas_check(Gpu &gpu, cublasStatus_t status, const char *what) {
    if (status != CUBLAS_STATUS_SUCCESS)
        gpu_fail(gpu, ERR_DEVICE, "GPU %d: cuBLAS: %s: %s", gpu.device, what,
                 gpu.blas->status_text(status));
    return gpu.status == OK;
}

Cost blas_cost(const char *name, const Matmul &p) {
    const double bytes = bytes_of(p.left, p.rows, p.depth, p.batch) +
                         bytes_of(p.right, p.depth, p.columns, p.batch) +
                         bytes_of(p.result, p.rows, p.columns, p.batch) * (1 + p.accumulate);
    return {name, bytes, 2.0 * double(p.batch * p.rows) * double(p.columns * p.depth)};
}

void blas_open(Gpu &gpu, int major_version) {
    Blas &blas = *(gpu.blas = new Blas{});
    /* With a workspace of its own cuBLAS allocates nothing during a capture. The sizes are its
     * manual's. */
    blas.workspace_bytes = major_version >= 9 ? 32 << 20 : 4 << 20;
    if (!load(gpu, blas) || !blas_check(gpu, blas.create(&blas.handle), "starting")) return;
    if (!gpu_check(gpu, cudaMalloc(&blas.workspace, blas.workspace_bytes),
                   "allocating cuBLAS's workspace"))
        return;
    /* In this order: setting the stream drops the workspace. */
    blas_check(gpu, blas.set_stream(blas.handle, gpu.stream), "setting the stream");
    blas_check(gpu, blas.set_workspace(blas.handle, blas.workspace, blas.workspace_bytes),
               "setting the workspace");
    blas_check(gpu,
               blas.set_math_mode(blas.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
               "setting the mode");
    if (gpu.status == OK) blas_lt_open(gpu);
}

void blas_close(Gpu &gpu) {
    if (!gpu.blas) return;
    blas_lt_close(gpu);
    if (gpu.blas->handle) gpu.blas->destroy(gpu.blas->handle);
    cudaFree(gpu.blas->workspace);
    delete gpu.blas;
}

void blas_multiply(Gpu &gpu, const char *name, const Matmul &p) {
    if (std::max({p.rows, p.columns, p.depth, p.left.row_stride, p.right.row_stride,
                  p.result.row_stride}) > INT_MAX)
        gpu_fail(gpu, ERR_LIMIT,
                 "%s: a matrix has more than %d rows or columns; use a smaller batch", name,
                 INT_MAX);
    if (gpu.status != OK) return;
    profile_begin(gpu);
    blas_check(gpu, submit(*gpu.blas, p), name);
    profile_end(gpu, blas_cost(name, p));
}
