/* random.cu: first weights and dropout from cuRAND's Philox, addressed so as to give the CPU's
 * bits. */
#include <curand_kernel.h>

#include "nn/cuda/kernels/install.h"
#include "nn/cuda/kernels/sweep.cuh"

namespace {

/* philox(seed, c0, c1, c2, c3), for c1 < 2^30: cuRAND's offset counts words, four to a value of
 * (c0, c1). */
DEVICE Philox curand_block(uint64_t seed, uint32_t c0, uint32_t c1, uint32_t c2, uint32_t c3) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, uint64_t{c3} << 32 | c2, (uint64_t{c1} << 32 | c0) * 4, &state);
    const uint4 words = curand4(&state);
    return {{words.x, words.y, words.z, words.w}};
}

__global__ void initialize_kernel(float *weights, size_t count, Init init, uint64_t seed,
                                  uint32_t stream) {
    for (size_t i = flat_first(); i < count; i += flat_step())
        weights[i] = init_from_bits(init, curand_block(seed, uint32_t(i), 0, stream, 0));
}

void initialize(Backend *be, float *weights, size_t count, Init init, uint64_t seed,
                uint32_t stream) {
    Gpu &gpu = gpu_of(be);
    launch(gpu, {"initialize", double(count * sizeof(float)), 0}, initialize_kernel,
           flat_grid(gpu, count), weights, count, init, seed, stream);
}

/* Chosen by comparison, because an index known only at run time would move the words out of
 * registers. */
DEVICE uint32_t word_of(const Philox &bits, unsigned i) {
    return i == 0 ? bits.word[0] : i == 1 ? bits.word[1] : i == 2 ? bits.word[2] : bits.word[3];
}

/* A row of the sweep is a whole sample. */
template <typename A> __global__ void dropout_kernel(Sweep sweep, DropoutArgs a) {
    const Noise noise = *a.noise;
    for (unsigned sample = sweep.first_row(); sample < sweep.rows; sample += sweep.row_step()) {
        auto values = A::load(a.x.data, sweep.pack(sample));
        Philox bits = {};
#pragma unroll
        for (int i = 0; i < A::SIZE; i++) {
            const unsigned element = sweep.column() * A::SIZE + i;
            if (i % 4 == 0)
                bits = curand_block(noise.seed, element / 4, noise.first_sample + sample, a.stream,
                                    noise.step);
            values[i] *= dropout_factor(a.rate, word_of(bits, element % 4));
        }
        A::store(a.y.data, sweep.pack(sample),
                 values + A::load_or_zero(a.residual, sweep.pack(sample)));
    }
}

void dropout(Backend *be, const DropoutArgs *a) {
    Gpu &gpu = gpu_of(be);
    dispatch(a->x.type, tensor_sample_count(a->x), [&](auto access) {
        using A = decltype(access);
        const Sweep sweep = make_sweep<A>(gpu, size_t(a->x.n), tensor_sample_count(a->x));
        launch(gpu, streaming_cost("dropout", a->x, a->residual ? 3 : 2, 2), dropout_kernel<A>,
               sweep_grid(gpu, sweep), sweep, *a);
    });
}

} // namespace

void install_random(Kernels &kernels) {
    kernels.initialize = initialize;
    kernels.dropout = dropout;
}
