#include "nn/cpu/simd/methods.h"

#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/matmul_job.h"

enum { NARROW_FILTERS = 128 };

static const MatmulKernels *method(const MatmulArgs *a) {
    if (!matmul_uses_patches(a)) return a->y.c == 1 ? &linear_single : &linear_packed;
    const bool on_board =
        a->x.h == 8 && a->x.w == 8 && a->kernel == 3 && a->stride == 1 && a->padding == 1;
    if (!on_board) return &linear_packed;
    return (size_t)a->x.c * (size_t)a->y.c <= NARROW_FILTERS ? &conv_narrow : &conv_winograd;
}

static WorkspaceSize needs(Backend *be, const MatmulArgs *a) { return method(a)->needs(be, a); }

static void prepare(Backend *be, const MatmulArgs *a) {
    if (method(a)->prepare) method(a)->prepare(be, a);
}

static void forward(Backend *be, const MatmulArgs *a) { method(a)->forward(be, a); }

static void backward(Backend *be, const MatmulArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias) {
    method(a)->backward(be, a, dy, dx, dweight, dbias);
}

void install_matmuls(Kernels *table) {
    table->conv = table->linear = (MatmulKernels){needs, prepare, forward, backward};
}
