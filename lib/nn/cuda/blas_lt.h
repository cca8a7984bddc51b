/* blas_lt.h: a matmul that adds a bias and a residual on its way out, through cuBLASLt, which
 * saves reading and writing the result a second time. */
#pragma once
#include "nn/cuda/blas.h"

/* Of every matrix, each of its rows and the bias. */
constexpr unsigned BLAS_LT_ALIGNMENT = 16;

/* Both are optional, and have the result's type. */
struct Addends {
    const void *bias;     /* [columns] */
    const void *residual; /* Laid out like the result. */
};

/* result = left right + addends, for a single matmul that does not accumulate. False if it did
 * nothing, as happens where cuBLASLt has no kernel for the shape. */
bool blas_lt_multiply(Gpu &gpu, const char *name, const Matmul &matmul, Addends addends);
