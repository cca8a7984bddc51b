/* copy.cu: strided copies between the two number types, which make casts, slices and
 * concatenations. */
#include <cassert>

#include "nn/cuda/kernels/bias.h"
#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/sweep.cuh"

namespace {

template <typename To, typename From> __global__ void copy_kernel(CopyArgs a) {
    const size_t width = a.width / To::SIZE, dst_stride = a.dst_stride / To::SIZE,
                 src_stride = a.src_stride / To::SIZE;
    for (size_t i = flat_first(); i < a.rows * width; i += flat_step()) {
        const size_t row = i / width, column = i % width;
        To::write({a.dst, a.accumulate}, row * dst_stride + column,
                  From::load(a.src, row * src_stride + column));
    }
}

template <typename To, typename From> void copy_as(Gpu &gpu, const CopyArgs &a) {
    constexpr int WIDE = std::max(PACK_SIZE<To>, PACK_SIZE<From>);
    const bool aligned = (uintptr_t(a.dst) | uintptr_t(a.src)) % 16 == 0 &&
                         (a.width | a.dst_stride | a.src_stride) % WIDE == 0;
    const size_t count = a.rows * a.width, read = a.src_stride ? count : a.width;
    const Cost cost = {"copy",
                       double(read * sizeof(From) + count * sizeof(To) * (1 + a.accumulate)),
                       a.accumulate ? double(count) : 0};
    if (aligned)
        launch(gpu, cost, copy_kernel<Access<To, WIDE>, Access<From, WIDE>>,
               flat_grid(gpu, count / WIDE), a);
    else
        launch(gpu, cost, copy_kernel<Access<To, 1>, Access<From, 1>>, flat_grid(gpu, count), a);
}

void copy(Backend *be, const CopyArgs *a) {
    Gpu &gpu = gpu_of(be);
    assert(a->src_type == TYPE_F32 || a->dst_type == a->src_type);
    if (a->src_type == TYPE_BF16)
        copy_as<Bf16, Bf16>(gpu, *a);
    else
        a->dst_type == TYPE_BF16 ? copy_as<Bf16, float>(gpu, *a) : copy_as<float, float>(gpu, *a);
}

} // namespace

void install_copy(Kernels &kernels) {
    kernels.copy = copy;
    kernels.sum_samples = [](Backend *be, Tensor x, float *sums) {
        sum_samples(gpu_of(be), x, sums);
    };
}
