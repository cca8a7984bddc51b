/* Bitboards to planes, with one plane in each lane. */
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/team.h"

enum { HALF_BOARD = 32 };

/* Half of each of `lanes` bitboards from the optional array `boards`. */
static VecInt load_half(const uint64_t *boards, size_t first, int lanes, int half) {
    VecInt bits = {0};
    for (int i = 0; boards && i < lanes; i++) {
        bits[i] = (int32_t)(uint32_t)(boards[first + (size_t)i] >> half * HALF_BOARD);
    }
    return bits;
}

static void fill_vector(const PlanesArgs *a, float *y, size_t first, int lanes) {
    const size_t channels = (size_t)a->y.c;
    const Vec values = a->values ? vec_load_part(a->values + first, lanes) : vec_splat(1);
    for (int half = 0; half < 2; half++) {
        VecInt plus = load_half(a->plus, first, lanes, half);
        VecInt minus = load_half(a->minus, first, lanes, half);
        for (int square = 0; square < HALF_BOARD; square++, plus >>= 1, minus >>= 1) {
            vec_store_part(y, vec_from_ints((plus & 1) - (minus & 1)) * values, lanes);
            y += channels;
        }
    }
}

static void planes_share(Member me, const void *context) {
    const PlanesArgs *a = context;
    const size_t channels = (size_t)a->y.c;
    const Range mine = team_share(me, (size_t)a->y.n, 1);
    for (size_t sample = mine.begin; sample < mine.end; sample++) {
        float *y = (float *)a->y.data + sample * tensor_sample_count(a->y);
        for (size_t c = 0; c < channels; c += LANES) {
            fill_vector(a, y + c, sample * channels + c, vec_lanes_at(c, channels));
        }
    }
}

static void planes(Backend *be, const PlanesArgs *a) {
    team_run(team_size_for(be, tensor_count(a->y)), planes_share, a);
}

void install_planes(Kernels *table) { table->planes = planes; }
