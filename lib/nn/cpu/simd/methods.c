#include "nn/cpu/simd/methods.h"

#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/product_job.h"

enum { NARROW_FILTERS = 128 };

static const ProductKernels *method(const ProductArgs *a) {
    if (!product_uses_patches(a)) return a->y.c == 1 ? &linear_single : &linear_packed;
    const bool on_board =
        a->x.h == 8 && a->x.w == 8 && a->kernel == 3 && a->stride == 1 && a->padding == 1;
    if (!on_board) return &linear_packed;
    return (size_t)a->x.c * (size_t)a->y.c <= NARROW_FILTERS ? &conv_narrow : &conv_winograd;
}

static WorkspaceSize needs(Backend *be, const ProductArgs *a) { return method(a)->needs(be, a); }

static void prepare(Backend *be, const ProductArgs *a) {
    if (method(a)->prepare) method(a)->prepare(be, a);
}

static void forward(Backend *be, const ProductArgs *a) { method(a)->forward(be, a); }

static void backward(Backend *be, const ProductArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias) {
    method(a)->backward(be, a, dy, dx, dweight, dbias);
}

void install_products(Kernels *table) {
    table->conv = table->linear = (ProductKernels){needs, prepare, forward, backward};
}
