/* Dropout, with the masks of dropout_bits in nn/formulas.h. */
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/team.h"

enum { WIDE_LANES = LANES / 2, ROUNDS = 10 };

/* Philox4x32-10 with one counter in each 64-bit lane, of which only the low half counts. */
typedef struct {
    VecWide keys[ROUNDS][2];
    VecWide quads; /* Which quad of a run of 2 * LANES elements each lane makes. */
} Generator;

VEC_INLINE VecWide wide_splat(uint64_t x) { return (VecWide){0} + x; }

static void start_generator(Generator *g, uint64_t seed) {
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

VEC_INLINE void generate(Vec units[2], const Generator *g, const uint32_t counter[4]) {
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

static void drop_sample(const DropoutArgs *a, const Generator *g, size_t sample) {
    const size_t count = tensor_sample_count(a->y), start = sample * count;
    const float *x = (const float *)a->x.data + start, *residual = optional_at(a->residual, start);
    float *y = (float *)a->y.data + start;
    const Vec rate = vec_splat(a->rate), kept = vec_splat(1 / (1 - a->rate));
    uint32_t counter[4] = {0, a->noise->first_sample + (uint32_t)sample, a->stream, a->noise->step};
    for (size_t first = 0; first < count; first += 2 * LANES, counter[0] += WIDE_LANES) {
        Vec units[2];
        generate(units, g, counter);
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

static void dropout_share(Member me, const void *context) {
    const DropoutArgs *a = context;
    Generator generator;
    start_generator(&generator, a->noise->seed);
    const Range mine = team_share(me, (size_t)a->y.n, 1);
    for (size_t sample = mine.begin; sample < mine.end; sample++)
        drop_sample(a, &generator, sample);
}

static void dropout(Backend *be, const DropoutArgs *a) {
    team_run(team_size_for(be, 2 * tensor_count(a->y)), dropout_share, a);
}

void install_dropout(Kernels *table) { table->dropout = dropout; }
