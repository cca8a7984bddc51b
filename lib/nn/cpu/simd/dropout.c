#include "nn/cpu/simd/dropout.h"

#include "nn/cpu/simd/stream.h"

enum { WIDE_LANES = LANES / 2, ROUNDS = 10 };

/* Philox4x32-10 with one counter in each 64-bit lane, of which only the low half counts. */
typedef struct {
    VecWide keys[ROUNDS][2];
    VecWide quads; /* Which quad of a run of 2 * LANES elements each lane makes. */
} MaskGenerator;

VEC_INLINE VecWide wide_splat(uint64_t x) { return (VecWide){0} + x; }

static void start_generator(MaskGenerator *g, uint64_t seed) {
    for (uint32_t round = 0; round < ROUNDS; round++) {
        g->keys[round][0] = wide_splat((uint32_t)seed + round * 0x9E3779B9u);
        g->keys[round][1] = wide_splat((uint32_t)(seed >> 32) + round * 0xBB67AE85u);
    }
    /* Even lanes make the first vector of elements, and odd lanes the second. */
    for (unsigned lane = 0; lane < WIDE_LANES; lane++) {
        g->quads[lane] = lane / 2 + lane % 2 * (WIDE_LANES / 2);
    }
}

VEC_INLINE VecWide join_halves(VecWide low, VecWide high) {
    return (low & 0xFFFFFFFFu) | high << 32;
}

/* unit_from_bits of each 32-bit word. */
VEC_INLINE Vec units_from_words(VecWide words) {
    const VecInt top = (VecInt)(words >> 9) & 0x7FFFFF;
    return (vec_from_ints(top) + vec_splat(0.5f)) * vec_splat(1.0f / 8388608);
}

VEC_INLINE void generate(Vec units[2], const MaskGenerator *g, const uint32_t counter[4]) {
    VecWide c0 = g->quads + (uint64_t)counter[0], c1 = wide_splat(counter[1]);
    VecWide c2 = wide_splat(counter[2]), c3 = wide_splat(counter[3]);
    UNROLL for (int round = 0; round < ROUNDS; round++) {
        const VecWide p0 = vec_multiply_low_halves(c0, wide_splat(0xD2511F53u));
        const VecWide p1 = vec_multiply_low_halves(c2, wide_splat(0xCD9E8D57u));
        c0 = p1 >> 32 ^ c1 ^ g->keys[round][0];
        c2 = p0 >> 32 ^ c3 ^ g->keys[round][1];
        c1 = p1;
        c3 = p0;
    }
    const VecWide first = join_halves(c0, c1), second = join_halves(c2, c3);
    units[0] = units_from_words(vec_pair_evens(first, second));
    units[1] = units_from_words(vec_pair_odds(first, second));
}

void drop(const Dropout *dropout, size_t sample, Range elements, float *y, const float *x,
          const float *residual) {
    const Noise noise = *dropout->noise;
    MaskGenerator generator;
    start_generator(&generator, noise.seed);
    const size_t count = elements.end - elements.begin;
    const Vec rate = vec_splat(dropout->rate), kept = vec_splat(1 / (1 - dropout->rate));
    uint32_t counter[4] = {(uint32_t)(elements.begin / 4), noise.first_sample + (uint32_t)sample,
                           dropout->stream, noise.step};
    for (size_t first = 0; first < count; first += 2 * LANES, counter[0] += WIDE_LANES) {
        Vec units[2];
        generate(units, &generator, counter);
        UNROLL for (size_t half = 0; half < 2; half++) {
            const size_t i = first + half * LANES;
            if (i >= count) break;
            const int lanes = vec_lanes_at(i, count);
            Vec value =
                stream_load(x + i, lanes) * vec_if_less(units[half], rate, vec_zero(), kept);
            if (residual) value += stream_load(residual + i, lanes);
            stream_store(y + i, value, lanes);
        }
    }
}
