/* bucket_linear.cu: a linear layer whose weights each sample picks. Tensor cores multiply by every
 * bucket's weights sooner than samples could be sorted, so the scratch holds all the buckets'
 * results, or their gradients, and a small kernel picks from it or spreads into it. */
#include "nn/cuda/blas.h"
#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/sweep.cuh"

namespace {

/* [n, buckets, y.c]: results in y's type, or gradients in x's, which they are multiplied by. */
Tensor all_buckets(const BucketLinearArgs &a, ElementType type) {
    return {a.workspace.scratch, type, a.y.n, 1, 1, a.buckets * a.y.c};
}

WorkspaceSize needs(Backend *, const BucketLinearArgs *a) {
    return {0, tensor_bytes(all_buckets(*a, a->y.type))};
}

template <typename A> __global__ void pick_kernel(BucketLinearArgs a) {
    const size_t out = size_t(a.y.c);
    for (size_t i = flat_first(); i < size_t(a.y.n) * out; i += flat_step()) {
        const size_t sample = i / out;
        const int bucket = a.bucket[sample];
        typename A::Values y{};
        if (bucket >= 0 && bucket < a.buckets) {
            const size_t row = size_t(bucket) * out + i % out;
            y = A::load(a.workspace.scratch, sample * size_t(a.buckets) * out + row) +
                A::Parameters::load_or_zero(a.bias, row);
        }
        A::store(a.y.data, i, y);
    }
}

template <typename A> __global__ void spread_kernel(BucketLinearArgs a, const void *dy) {
    const size_t out = size_t(a.y.c), rows = size_t(a.buckets) * out;
    for (size_t i = flat_first(); i < size_t(a.y.n) * rows; i += flat_step()) {
        const size_t sample = i / rows, row = i % rows;
        const bool picked = int(row / out) == a.bucket[sample];
        A::store(a.workspace.scratch, i,
                 {{picked ? element_of(dy, a.y.type, sample * out + row % out) : 0}});
    }
}

void forward(Backend *be, const BucketLinearArgs *a) {
    Gpu &gpu = gpu_of(be);
    const Tensor all = all_buckets(*a, a->y.type);
    const size_t n = size_t(all.n), in = size_t(a->x.c), rows = size_t(all.c);
    const Matrix x = {a->x.data, a->x.type, in}, weight = {a->weight_cast, a->x.type, in};
    blas_multiply(gpu, "bucket linear",
                  {{all.data, all.type, rows}, x, transposed(weight), n, rows, in});
    dispatch_elements(all.type, [&](auto access) {
        launch(gpu, streaming_cost("pick bucket", a->y, 2, 1), pick_kernel<decltype(access)>,
               flat_grid(gpu, tensor_count(a->y)), *a);
    });
}

void backward(Backend *be, const BucketLinearArgs *a, const void *dy, Grad dx, float *dweight,
              float *dbias) {
    Gpu &gpu = gpu_of(be);
    const Tensor all = all_buckets(*a, a->x.type);
    dispatch_elements(all.type, [&](auto access) {
        launch(gpu, streaming_cost("spread bucket", all, 1, 0), spread_kernel<decltype(access)>,
               flat_grid(gpu, tensor_count(all)), *a, dy);
    });
    const size_t n = size_t(all.n), in = size_t(a->x.c), rows = size_t(all.c);
    const Matrix x = {a->x.data, all.type, in}, weight = {a->weight_cast, all.type, in},
                 gradient = {all.data, all.type, rows};
    if (dbias) sum_samples(gpu, all, dbias);
    if (dx.data)
        blas_multiply(gpu, "bucket linear dx",
                      {{dx.data, all.type, in}, gradient, weight, n, in, rows, dx.accumulate});
    if (dweight)
        blas_multiply(gpu, "bucket linear dweight",
                      {{dweight, TYPE_F32, in}, transposed(gradient), x, rows, in, n, true});
}

} // namespace

void install_bucket_linear(Kernels &kernels) {
    kernels.bucket_linear_needs = needs;
    kernels.bucket_linear = forward;
    kernels.bucket_linear_backward = backward;
}
