/* linear.cpp: y[rows, out] = x[rows, in] w[out, in]^T, on every position. */
#include "nn/cuda/blas_lt.h"
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"

namespace {

/* The activation stays ours, as cuBLASLt does not promise to pass a NaN on and has only an
 * approximate GELU. The kernel that applies it then adds the rest for nothing. */
bool adds_in_matmul(const MatmulArgs &a) {
    const size_t pack = BLAS_LT_ALIGNMENT / type_bytes(a.x.type);
    return (a.bias || a.epilogue.residual) && a.epilogue.activation == ACT_NONE &&
           size_t(a.x.c) % pack == 0 && size_t(a.y.c) % pack == 0;
}

/* cuBLASLt takes the bias in the result's type, so the node's state holds a copy in that. */
bool casts_bias(const MatmulArgs &a) { return a.bias && a.y.type != TYPE_F32 && adds_in_matmul(a); }

WorkspaceSize needs(Backend *, const MatmulArgs *a) {
    return {casts_bias(*a) ? size_t(a->y.c) * type_bytes(a->y.type) : 0, 0};
}

void prepare(Backend *be, const MatmulArgs *a) {
    if (!casts_bias(*a)) return;
    const size_t out = size_t(a->y.c);
    const CopyArgs cast = {
        a->workspace.state, a->bias, a->y.type, TYPE_F32, 1, out, out, out, false};
    be->kernels.copy(be, &cast);
}

void forward(Backend *be, const MatmulArgs *a) {
    Gpu &gpu = gpu_of(be);
    const ElementType type = a->x.type;
    const size_t rows = tensor_rows(a->x), in = size_t(a->x.c), out = size_t(a->y.c);
    const Matrix x = {a->x.data, type, in}, weight = {a->weight_cast, type, in},
                 y = {a->y.data, type, out};
    const Matmul matmul = {y, x, transposed(weight), rows, out, in};
    const Addends addends = {casts_bias(*a) ? a->workspace.state : a->bias, a->epilogue.residual};
    if (adds_in_matmul(*a) && blas_lt_multiply(gpu, "linear with bias", matmul, addends)) return;
    blas_multiply(gpu, "linear", matmul);
    bias_forward(gpu, a->y, a->bias, a->epilogue);
}

void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight, float *dbias) {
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

void install_linear(Kernels &kernels) { kernels.linear = {needs, prepare, forward, backward}; }
