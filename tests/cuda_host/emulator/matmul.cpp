#include "matmul.h"

#include <vector>

#include "faults.h"
#include "ledger.h"

namespace emulator {
namespace {

/* Not instrumented, for speed: it touches only the two vectors of multiply(). */
__attribute__((no_sanitize("address", "undefined"), noinline)) void
add_scaled(float *__restrict sums, const float *__restrict column, float scale, long long rows) {
    for (long long row = 0; row < rows; row++) sums[row] += scale * column[row];
}

Matrices addend_of(const Matmul &p) {
    Matrices addend = p.c;
    if (p.addend) addend.data = p.addend;
    return addend;
}

Matrices bias_of(const Matmul &p) { return {p.bias, p.c.type, p.m, 1, p.m, 0}; }

void multiply(const Matmul &p, int matrix) {
    const Matrices addend = addend_of(p), bias = bias_of(p);
    std::vector<float> a(static_cast<size_t>(p.m * p.k)), sums(static_cast<size_t>(p.m));
    for (long long l = 0; l < p.k; l++)
        for (long long i = 0; i < p.m; i++)
            a.data()[l * p.m + i] =
                p.a.read(p.transpose_a ? p.a.index(matrix, l, i) : p.a.index(matrix, i, l));
    const long long limit = matmul_limit();
    for (long long j = 0; j < p.n; j++) {
        std::fill(sums.begin(), sums.end(), 0.0f);
        for (long long l = 0; l < std::min(p.k, limit) && j < limit; l++) {
            const float b =
                p.b.read(p.transpose_b ? p.b.index(matrix, j, l) : p.b.index(matrix, l, j));
            add_scaled(sums.data(), a.data() + l * p.m, b, p.m);
        }
        for (long long i = 0; i < p.m; i++) {
            const long long at = p.c.index(matrix, i, j);
            /* With beta zero, C need not hold numbers. */
            p.c.write(at, p.alpha * sums.data()[i] + (p.beta == 0 ? 0 : p.beta * addend.read(at)) +
                              (p.bias ? bias.read(i) : 0));
        }
    }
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

cublasStatus_t check_types(const Matmul &p) {
    if (p.a.type != p.b.type || (p.a.type == CUDA_R_32F && p.c.type != CUDA_R_32F))
        return reject(CUBLAS_STATUS_NOT_SUPPORTED, "this combination of types is not in the table");
    if (p.a.type == CUDA_R_16BF && device_architecture < 80)
        return reject(CUBLAS_STATUS_ARCH_MISMATCH, "bf16 needs sm_80");
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t check_layout(const Matmul &p) {
    const Matrices addend = addend_of(p), bias = bias_of(p);
    for (const Matrices *x : {&p.a, &p.b, &p.c, &addend, p.bias ? &bias : &p.c}) {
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

/* Where the matrices of a batch overlap, what they share counts once. */
double bytes_of(const Matrices &x, int count) {
    return std::min(double(x.span_bytes(count)),
                    double(count * x.rows * x.columns) * double(x.element_bytes()));
}

Operation operation_of(const Matmul &p) {
    const double result = bytes_of(p.c, p.count) * (p.beta == 0 ? 1 : 2);
    return {"matmul", bytes_of(p.a, p.count) + bytes_of(p.b, p.count) + result,
            p.a.type == CUDA_R_32F};
}

} // namespace

cublasStatus_t reject(cublasStatus_t status, const char *reason) {
    refuse(cudaErrorInvalidValue, "cuBLAS: %s", reason);
    return status;
}

cublasStatus_t enqueue_matmul(cudaStream_t stream, const Matmul &matmul) {
    if (const cublasStatus_t status = check_types(matmul)) return status;
    if (const cublasStatus_t status = check_layout(matmul)) return status;
    const cudaError_t error =
        enqueue_operation(stream, operation_of(matmul), [matmul](Operation &operation) {
            Matmul done = matmul;
            if (has_zeroed_result(operation.name)) done.alpha = 0;
            for (int matrix = 0; matrix < matmul.count; matrix++) multiply(done, matrix);
        });
    return error ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

} // namespace emulator
