#include "nn/cpu/simd/conv.h"

#include "nn/cpu/simd/install.h"

static const ProductKernels *method(const ProductArgs *a) {
    const bool on_board =
        a->x.h == 8 && a->x.w == 8 && a->kernel == 3 && a->stride == 1 && a->padding == 1;
    return on_board ? &conv_winograd : &conv_patches;
}

static WorkspaceSize needs(Backend *be, const ProductArgs *a) { return method(a)->needs(be, a); }
static void prepare(Backend *be, const ProductArgs *a) { method(a)->prepare(be, a); }
static void forward(Backend *be, const ProductArgs *a) { method(a)->forward(be, a); }

static void backward(Backend *be, const ProductArgs *a, void *dy, Grad dx, float *dweight,
                     float *dbias) {
    method(a)->backward(be, a, dy, dx, dweight, dbias);
}

void install_conv(Kernels *table) {
    table->conv = (ProductKernels){needs, prepare, forward, backward};
}
