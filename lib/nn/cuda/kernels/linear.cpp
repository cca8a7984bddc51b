/* linear.cpp: y[rows, out] = x[rows, in] w[out, in]^T, on every position. */
#include "nn/cuda/blas.h"
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"

namespace {

void forward(Backend *be, const ProductArgs *a) {
    Gpu &gpu = gpu_of(be);
    const ElementType type = a->x.type;
    const size_t rows = tensor_rows(a->x), in = size_t(a->x.c), out = size_t(a->y.c);
    const Matrix x = {a->x.data, type, in}, weight = {a->weight_cast, type, in},
                 y = {a->y.data, type, out};
    blas_multiply(gpu, "linear", {y, x, transposed(weight), rows, out, in});
    bias_forward(gpu, a->y, a->bias, a->epilogue);
}

void backward(Backend *be, const ProductArgs *a, void *dy, Grad dx, float *dweight, float *dbias) {
    Gpu &gpu = gpu_of(be);
    const ElementType type = a->x.type;
    const size_t rows = tensor_rows(a->x), in = size_t(a->x.c), out = size_t(a->y.c);
    const Matrix x = {a->x.data, type, in}, weight = {a->weight_cast, type, in},
                 gradient = {dy, type, out};
    bias_backward(gpu, a->y, a->epilogue, dy, dbias);
    if (dx.data)
        blas_multiply(gpu, "linear dx",
                      {{dx.data, type, in}, gradient, weight, rows, in, out, dx.accumulate});
    if (dweight)
        blas_multiply(gpu, "linear dweight",
                      {{dweight, TYPE_F32, in}, transposed(gradient), x, out, in, rows, true});
}

} // namespace

void install_linear(Kernels &kernels) { kernels.linear = {nullptr, nullptr, forward, backward}; }
