/* The optimiser: one pass for the gradient's norm, and one that does all the rest. */
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/team.h"

enum { SUBTOTAL_FLOATS = 4096 };

typedef struct {
    const UpdateArgs *args;
    double *squares; /* One sum for each member. */
    bool objective_is_finite;
} UpdateJob;

static double sum_of_squares(const UpdateArgs *a, Range range) {
    double total = 0;
    for (size_t first = range.begin; first < range.end; first += SUBTOTAL_FLOATS) {
        Vec sum = vec_zero();
        for (size_t i = first; i < range.end && i < first + SUBTOTAL_FLOATS; i += LANES) {
            const Vec g = stream_load(a->gradients + i, LANES);
            if (a->flags[i / WEIGHT_BLOCK] & WEIGHT_TRAINED) sum = vec_fma(g, g, sum);
        }
        total += (double)vec_sum(sum);
    }
    return total;
}

VEC_INLINE Vec vec_limited(Vec w, float limit) {
    return vec_min(vec_splat(limit), vec_max(vec_splat(-limit), w));
}

VEC_INLINE DEFINE_WEIGHT_UPDATE(vec_weight_update, Vec, vec_sqrt, vec_limited)

VEC_INLINE Vec next_weights(const UpdateArgs *a, const UpdateScalars *s, size_t i, Vec w, Vec g) {
    const bool has_second = a->config.kind == OPTIMIZER_ADAMW;
    Vec first = stream_load(a->first + i, LANES);
    Vec second = has_second ? stream_load(a->second + i, LANES) : vec_zero();
    w = vec_weight_update(&a->config, s, a->flags[i / WEIGHT_BLOCK], w, g, &first, &second);
    vec_store(a->first + i, first);
    if (has_second) vec_store(a->second + i, second);
    return w;
}

/* Takes its arguments by value, so that the stores cannot alias them. */
static void apply(UpdateArgs a, UpdateScalars s, float norm, Range range) {
    const Vec factor = vec_splat(gradient_factor(&a.config, &s, norm));
    for (size_t i = range.begin; i < range.end; i += LANES) {
        Vec w = stream_load(a.weights + i, LANES);
        if (a.flags[i / WEIGHT_BLOCK] & WEIGHT_TRAINED) {
            w = next_weights(&a, &s, i, w, factor * stream_load(a.gradients + i, LANES));
            vec_store(a.weights + i, w);
        }
        if (a.ema) {
            const Vec ema = stream_load(a.ema + i, LANES);
            vec_store(a.ema + i, vec_scale_add(s.ema_rate, w - ema, ema));
        }
        vec_store(a.gradients + i, vec_zero());
    }
}

static void update_share(Member me, const void *context) {
    const UpdateJob *job = context;
    const UpdateArgs *a = job->args;
    const Range mine = team_share(me, a->count, WEIGHT_BLOCK);
    job->squares[me.index] = sum_of_squares(a, mine);
    team_barrier(me);
    double squares = 0;
    for (size_t member = 0; member < me.size; member++) squares += job->squares[member];
    const float norm = a->scalars->gradient_scale * (float)sqrt(squares);
    const bool refused = !isfinite(norm) || !job->objective_is_finite;
    if (me.index == 0) {
        a->status->gradient_norm = norm;
        a->status->refused += refused;
    }
    if (!refused)
        apply(*a, *a->scalars, norm, mine);
    else
        for (size_t i = mine.begin; i < mine.end; i++) a->gradients[i] = 0;
}

static void update(Backend *be, const UpdateArgs *a) {
    double squares[TEAM_MAX_SIZE];
    const UpdateJob job = {a, squares, isfinite(a->gradients[0])};
    team_run(team_size_for(be, 4 * a->count), update_share, &job);
}

void install_update(Kernels *table) { table->update = update; }
