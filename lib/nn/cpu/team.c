#include "nn/cpu/team.h"

#include <omp.h>
#include <stdlib.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "base/macros.h"

enum {
    CYCLES_PER_MEMBER = 30000, /* Below this, waking a thread costs more than it saves. */
    FLOATS_PER_LINE = 16,
};

/* By default a thread of gcc's OpenMP spins for many milliseconds before it sleeps. On a busy
 * machine the thread that it waits for needs that core, and every barrier costs a time slice. This
 * runs before libgomp starts (see build.mk), and gives way to the user's own settings. */
__attribute__((constructor(101))) static void spin_briefly(void) {
    if (!getenv("OMP_WAIT_POLICY")) setenv("GOMP_SPINCOUNT", "2000", 0);
}

size_t team_limit(const Backend *be) { return (size_t)MIN(MAX(be->threads, 1), TEAM_MAX_SIZE); }

size_t team_size_for(const Backend *be, size_t cycles) {
    return MIN(MAX(cycles / CYCLES_PER_MEMBER, 1), team_limit(be));
}

/* Denormals, which dying gradients and moments drift into, take a hundred times as long. The
 * caller's mode is put back, because its own arithmetic may need them. */
static void run_flushing_denormals(TeamBody *body, Member me, const void *context) {
#ifdef __SSE__
    enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
    const unsigned saved = _mm_getcsr();
    _mm_setcsr(saved | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
    body(me, context);
    _mm_setcsr(saved);
#else
    body(me, context);
#endif
}

void team_run(size_t size, TeamBody *body, const void *context) {
    ThreadTeam team;
    atomic_init(&team.claimed, 0);
    if (size <= 1) {
        run_flushing_denormals(body, (Member){0, 1, &team}, context);
        return;
    }
#pragma omp parallel num_threads((int)size)
    {
        const Member me = {(size_t)omp_get_thread_num(), (size_t)omp_get_num_threads(), &team};
        run_flushing_denormals(body, me, context);
    }
}

Range team_share(Member me, size_t count, size_t grain) {
    const size_t grains = (count + grain - 1) / grain;
    return (Range){MIN(grains * me.index / me.size * grain, count),
                   MIN(grains * (me.index + 1) / me.size * grain, count)};
}

Range team_claim(Member me, size_t count, size_t grain) {
    grain = MIN(grain, DIV_UP(count, me.size));
    Range part = {atomic_load(&me.team->claimed), 0};
    do {
        /* Parts shrink as the work runs out, so that the members finish together. */
        const size_t fair = me.size == 1 ? count : (count - part.begin) / (2 * me.size);
        part.end = MIN(part.begin + ROUND_UP(MAX(fair, 1), grain), count);
    } while (!atomic_compare_exchange_weak(&me.team->claimed, &part.begin, part.end));
    return part;
}

void team_barrier(Member me) {
    /* A lone member may be inside its caller's parallel region, whose barrier is not ours. */
    if (me.size == 1) return;
#pragma omp barrier
}

void team_add_to(Member me, float *total, const float *part, size_t count) {
    me.team->parts[me.index] = part;
    team_barrier(me);
    const Range mine = team_share(me, count, FLOATS_PER_LINE);
    for (size_t member = 0; member < me.size; member++) {
        const float *from = me.team->parts[member];
#pragma omp simd
        for (size_t i = mine.begin; i < mine.end; i++) total[i] += from[i];
    }
    team_barrier(me);
}
