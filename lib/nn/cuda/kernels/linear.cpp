/* linear.cpp: y[rows, out] = x[rows, in] w[out, in]^T, on every position. */
#include "nn/cuda/blas_lt.h"
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/linear_gelu.h"
#include "nn/cuda/kernels/linear_thin.h"

namespace {

/* The activation stays ours, as cuBLASLt does not promise to pass a NaN on and has only an
 * approximate GELU. The kernel that applies it then adds the rest for nothing. */
bool adds_in_matmul(const MatmulArgs &a) {
    const size_t pack = BLAS_LT_ALIGNMENT / type_bytes(a.x.type);
    return (a.bias || a.epilogue.residual) && a.epilogue.activation == ACT_NONE &&
           a.y.type == a.x.type && size_t(a.x.c) % pack == 0 && size_t(a.y.c) % pack == 0;
}

/* A matmul's operands have one type, so a last layer's dy goes through the scratch into x's. */
WorkspaceSize needs(Backend *be, const MatmulArgs *a) {
    /* Asking is what tells the back end which fused kernels fit. */
    linear_gelu_fits(be, *a);
    linear_gelu_backward_fits(be, *a);
    const bool casts_dy = a->workspace.training && a->y.type != a->x.type;
    return {0, casts_dy ? tensor_count(a->y) * type_bytes(a->x.type) : 0};
}

Matrix weight_of(const MatmulArgs &a) { return {a.weight_cast, a.x.type, size_t(a.x.c)}; }

void multiply(Gpu &gpu, const MatmulArgs &a) {
    const size_t rows = tensor_rows(a.x), in = size_t(a.x.c), out = size_t(a.y.c);
    const Matmul matmul = {{a.y.data, a.y.type, out},
                           {a.x.data, a.x.type, in},
                           transposed(weight_of(a)),
                           rows,
                           out,
                           in};
    if (adds_in_matmul(a) &&
        blas_lt_multiply(gpu, "linear with bias", matmul, {a.bias_cast, a.epilogue.residual}))
        return;
    blas_multiply(gpu, "linear", matmul);
    bias_forward(gpu, a.y, a.bias, a.epilogue);
}

void forward(Backend *be, const MatmulArgs *a) {
    Gpu &gpu = gpu_of(be);
    if (linear_gelu_fits(be, *a)) return linear_gelu(gpu, *a);
    linear_thin_fits(*a) ? linear_thin(gpu, *a) : multiply(gpu, *a);
    if (a->activation_after) be->kernels.activation(be, &a->activation_after->activation);
}

Matrix gradient_of(Backend *be, const MatmulArgs &a, const void *dy) {
    const size_t out = size_t(a.y.c), count = tensor_count(a.y);
    if (a.y.type == a.x.type) return {dy, a.x.type, out};
    const CopyArgs cast = {a.workspace.scratch, dy, a.x.type, a.y.type, 1, count, count, count};
    be->kernels.copy(be, &cast);
    return {cast.dst, a.x.type, out};
}

void multiply_backward(Gpu &gpu, const MatmulArgs &a, void *dy, Grad dx, float *dweight,
                       float *dbias) {
    const size_t rows = tensor_rows(a.x), in = size_t(a.x.c), out = size_t(a.y.c);
    bias_backward(gpu, a.y, a.epilogue, dy, dbias);
    const Matrix x = {a.x.data, a.x.type, in}, gradient = gradient_of(&gpu.backend, a, dy);
    if (dx.data) {
        blas_multiply(
            gpu, "linear dx",
            {{dx.data, x.type, in}, gradient, weight_of(a), rows, in, out, dx.accumulate});
        bias_backward(gpu, a.x, {nullptr, a.x_activation}, dx.data, nullptr);
    }
    if (dweight)
        blas_multiply(gpu, "linear dweight",
                      {{dweight, TYPE_F32, in}, transposed(gradient), x, out, in, rows, true});
}

void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight, float *dbias) {
    Gpu &gpu = gpu_of(be);
    const SplitActivation *before = dx.data ? a->activation_before : nullptr;
    const bool fused = before && linear_gelu_backward_fits(be, *a);
    if (linear_thin_fits(*a))
        linear_thin_backward(gpu, *a, static_cast<const float *>(dy), dx, dweight, dbias);
    else
        multiply_backward(gpu, *a, dy, fused ? Grad{} : dx, dweight, dbias);
    if (fused)
        linear_gelu_backward(gpu, *a, dy);
    else if (before)
        be->kernels.activation_backward(be, &before->activation, dx.data, {before->dx, false},
                                        before->dbias);
}

} // namespace

void install_linear(Kernels &kernels) { kernels.linear = {needs, nullptr, forward, backward}; }
