/* matmul.h: matmuls of any size, blocked for cache and shared by a team. Every member makes
 * each call, and a barrier must come between a call and any use of its result by another member. */
#pragma once
#include "nn/cpu/simd/gemm.h"
#include "nn/cpu/team.h"

/* Both fill packed_floats(depth, columns) floats, in the layout of right_packed. */
/* From from[k * stride + j]. */
void matmul_pack(Member me, float *packed, const float *from, size_t stride, size_t depth,
                 size_t columns) PER_ISA(matmul_pack);
/* From from[j * stride + k]. */
void matmul_pack_transposed(Member me, float *packed, const float *from, size_t stride,
                            size_t depth, size_t columns) PER_ISA(matmul_pack_transposed);

/* y[rows, columns] = activation(x[rows, depth] packed[depth, columns] + bias + addend). A row's
 * result depends on neither the other rows nor the team. */
typedef struct {
    size_t rows, columns, depth;
    const float *x, *packed;
    const float *bias, *addend; /* Optional. The addend may be y. */
    float *y;
    Activation activation;
} BlockedMatmul;

void matmul_blocked(Member me, const BlockedMatmul *m) PER_ISA(matmul_blocked);

/* dweight[out, in] += dy[rows, out]^T x[rows, in], and dbias[out] += the sum of dy's rows. */
typedef struct {
    size_t rows, out, in;
    const float *dy, *x;
    float *dweight, *dbias; /* Either is optional. */
} OuterProduct;

/* `scratch` holds matmul_outer_floats for each member. */
void matmul_outer(Member me, const OuterProduct *p, float *scratch) PER_ISA(matmul_outer);
size_t matmul_outer_floats(size_t out, size_t in) PER_ISA(matmul_outer_floats);
