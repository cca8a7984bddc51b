#include "search/nnue/kernels.h"

#include <string.h>

#include "base/macros.h"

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

static int32_t output(const int16_t *accumulators, const int16_t *weights, int width, int bits) {
    int32_t total = 0;
    for (int i = 0; i < width; i++) {
        const int32_t clipped = CLAMP(accumulators[i], 0, 1 << bits) << (NNUE_CLIPPED_BITS - bits);
        total += ((clipped * clipped + (1 << 14)) >> 15) * weights[i];
    }
    return total;
}

const NnueKernels nnue_portable = {update, output};
