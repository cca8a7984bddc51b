/* Kernels that write the weights. */
#include "nn/cpu/portable/loops.h"

void portable_initialize(Backend *be, float *weights, size_t count, Init init, uint64_t seed,
                         uint32_t stream) {
#pragma omp parallel for num_threads(be->threads)
    for (size_t i = 0; i < count; i++)
        weights[i] = init_from_bits(init, philox(seed, (uint32_t)i, 0, stream, 0));
}

static float gradient_norm(const UpdateArgs *a) {
    double squares = 0;
    for (size_t i = 0; i < a->count; i += WEIGHT_BLOCK)
        if (a->flags[i / WEIGHT_BLOCK] & WEIGHT_TRAINED)
            squares += dot(a->gradients + i, a->gradients + i, WEIGHT_BLOCK);
    return (float)sqrt(squares) * a->scalars->gradient_scale;
}

static void apply_gradients(Backend *be, const UpdateArgs *a, float factor) {
#pragma omp parallel for num_threads(be->threads)
    for (size_t i = 0; i < a->count; i++) {
        const unsigned flags = a->flags[i / WEIGHT_BLOCK];
        float unused = 0;
        if (flags & WEIGHT_TRAINED)
            a->weights[i] = weight_update(&a->config, a->scalars, flags, a->weights[i],
                                          factor * a->gradients[i], &a->first[i],
                                          a->second ? &a->second[i] : &unused);
        if (a->ema) a->ema[i] += a->scalars->ema_rate * (a->weights[i] - a->ema[i]);
    }
}

void portable_update(Backend *be, const UpdateArgs *a) {
    const float norm = gradient_norm(a);
    a->status->gradient_norm = norm;
    if (isfinite(norm) && isfinite(a->gradients[0]))
        apply_gradients(be, a, gradient_factor(&a->config, a->scalars, norm));
    else
        a->status->refused++;
    memset(a->gradients, 0, a->count * sizeof(float));
}
