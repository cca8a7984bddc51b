#include "nnue/kernels.h"

#include <string.h>

/* Loops of a fixed length over a local block are ones that compilers vectorise. */
static void update(const int16_t *in, const NnueChange *change, int width, int16_t *out) {
    for (int at = 0; at < width; at += NNUE_BLOCK) {
        int16_t block[NNUE_BLOCK];
        memcpy(block, in + at, sizeof block);
        for (int r = 0; r < change->added_count; r++)
            for (int i = 0; i < NNUE_BLOCK; i++) block[i] += change->added[r][at + i];
        for (int r = 0; r < change->removed_count; r++)
            for (int i = 0; i < NNUE_BLOCK; i++) block[i] -= change->removed[r][at + i];
        memcpy(out + at, block, sizeof block);
    }
}

static void activate_block(const int16_t *in, NnueClip clip, int16_t out[restrict NNUE_BLOCK]) {
    for (int i = 0; i < NNUE_BLOCK; i++) out[i] = (int16_t)CLAMP(in[i], 0, clip.one);
    if (clip.kind == NNUE_CRELU) return;
    for (int i = 0; i < NNUE_BLOCK; i++) {
        const int16_t x = (int16_t)(out[i] * clip.stretch);
        out[i] = (int16_t)((x * x + (1 << (NNUE_SQUARE_SHIFT - 1))) >> NNUE_SQUARE_SHIFT);
    }
}

static int32_t dot_block(const int16_t *a, const int16_t *b) {
    int32_t total = 0;
    for (int i = 0; i < NNUE_BLOCK; i++) total += a[i] * b[i];
    return total;
}

static int32_t output(const int16_t *in, NnueClip clip, const int16_t *weights, int width) {
    int32_t total = 0;
    for (int at = 0; at < width; at += NNUE_BLOCK) {
        int16_t block[NNUE_BLOCK];
        activate_block(in + at, clip, block);
        total += dot_block(block, weights + at);
    }
    return total;
}

static void activate(const int16_t *in, NnueClip clip, int width, int16_t *out) {
    for (int at = 0; at < width; at += NNUE_BLOCK) activate_block(in + at, clip, out + at);
}

static void dense(const int16_t *in, const int16_t *weights, int width, int rows, int32_t *sums) {
    for (int row = 0; row < rows; row++, weights += width) {
        sums[row] = 0;
        for (int at = 0; at < width; at += NNUE_BLOCK)
            sums[row] += dot_block(in + at, weights + at);
    }
}

const NnueKernels *nnue_kernels(CpuLevel level) {
    static const NnueKernels portable = {update, output, activate, dense};
#ifdef __x86_64__
    if (level >= CPU_AVX2) return level >= CPU_AVX512 ? &nnue_avx512 : &nnue_avx2;
#endif
    (void)level;
    return &portable;
}
