/* layout.h: where a plan's values lie in ciphertexts, and the rotations that move them.
 *
 * Slot 64 b + cell holds channel b modulo the value's period, a power of two, so a value repeats to
 * fill the ring. Only the input may be too wide for one ciphertext; it is then cut into pieces. */
#pragma once
#include "ckks/context.h"
#include "engine/fhe/plan.h"

int layout_period(const CkksContext *context, int channels);
int layout_pieces(const CkksContext *context, int channels);
/* Fills one piece's slots from grid[cell][channel]. */
void layout_pack(const CkksContext *context, const double *grid, int channels, int piece,
                 double *slots);

/* A term as a sum of rotated inputs times plaintext diagonals. Channel shift baby + babies * giant
 * is made by rotating the input `baby` blocks and the partial sum the rest. When the input's period
 * is the longer, partial sums a whole output period apart are then folded together. */
typedef struct {
    int pieces, in_period, out_period;
    int kernel, taps;
    int babies, giants;
} RotationSchedule;

RotationSchedule layout_schedule(const CkksContext *context, const Stage *stage, const Term *term);
/* The rotation that brings a tap's cell into line. */
int schedule_tap_steps(const RotationSchedule *schedule, int tap);

static inline int schedule_inputs(const RotationSchedule *schedule) {
    return schedule->pieces * schedule->babies;
}

static inline int schedule_columns(const RotationSchedule *schedule) {
    return schedule_inputs(schedule) * schedule->taps;
}

enum { LAYOUT_MAX_KEYS = 64 };

/* The evaluation keys that a plan needs, each at the highest level where it is used. */
typedef struct {
    int relinearization_level; /* -1 with no product. */
    int rotation_count;
    struct {
        int steps, level;
    } rotations[LAYOUT_MAX_KEYS];
    int rotations_run, diagonals; /* For one query. */
    size_t diagonal_bytes;
} KeyNeeds;

/* Refuses, naming the node, a plan that does not fit the parameters. */
MUST_CHECK Status layout_check(const CkksContext *context, const FhePlan *plan, KeyNeeds *needs,
                               Error *err);
