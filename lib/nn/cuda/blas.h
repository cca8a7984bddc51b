/* blas.h: row-major matmuls through cuBLAS, always accumulated in fp32. */
#pragma once
#include "nn/cuda/gpu.h"

struct Matrix {
    const void *data;
    ElementType type;
    size_t row_stride;       /* In elements, of the matrix as it is stored. */
    size_t batch_stride = 0; /* From one matrix of a batch to the next. */
    bool is_transposed = false;
};

inline Matrix transposed(Matrix matrix) {
    matrix.is_transposed = !matrix.is_transposed;
    return matrix;
}

/* result[rows, columns] (+)= left[rows, depth] right[depth, columns], for each of `batch` sets of
 * matrices. The operands have one type; the result has it too, or is F32, and is never transposed.
 */
struct Matmul {
    Matrix result, left, right;
    size_t rows, columns, depth;
    bool accumulate = false;
    size_t batch = 1;
};

void blas_open(Gpu &gpu, int major_version);
void blas_close(Gpu &gpu);
void blas_multiply(Gpu &gpu, const char *name, const Matmul &matmul);
