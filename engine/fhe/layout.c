#include "engine/fhe/layout.h"

#include <assert.h>

#include "ckks/matrix.h"

static int block_count(const CkksContext *context) { return (int)context->slots / CELLS; }

int layout_period(const CkksContext *context, int channels) {
    int period = 1;
    while (period < channels && period < block_count(context)) period *= 2;
    return period;
}

int layout_pieces(const CkksContext *context, int channels) {
    return DIV_UP(channels, block_count(context));
}

void layout_pack(const CkksContext *context, const double *grid, int channels, int piece,
                 double *slots) {
    const int period = layout_period(context, channels);
    for (int block = 0; block < block_count(context); block++) {
        const int channel = piece * period + block % period;
        for (int cell = 0; cell < CELLS; cell++)
            *slots++ = channel < channels ? grid[cell * channels + channel] : 0;
    }
}

static int schedule_rotations(const RotationSchedule *s) {
    const int folds = __builtin_ctz(MAX(s->in_period / s->out_period, 1));
    return s->pieces * (s->babies * s->taps - 1) + s->giants - 1 + folds;
}

/* Splitting a ciphertext into digits costs about as much as one rotation that reuses them. */
static int schedule_cost(const RotationSchedule *s) {
    const int splits = s->pieces * (s->babies - (s->taps == 1)) + s->giants - 1;
    return splits + schedule_rotations(s);
}

RotationSchedule layout_schedule(const CkksContext *context, const Stage *stage, const Term *term) {
    const int kernel = MAX(term->kernel, 1);
    RotationSchedule trial = {.pieces = layout_pieces(context, term->source_channels),
                              .in_period = layout_period(context, term->source_channels),
                              .out_period = layout_period(context, stage->channels),
                              .kernel = kernel,
                              .taps = kernel * kernel};
    const int shifts = term->kernel ? MIN(trial.in_period, trial.out_period) : 1;
    RotationSchedule best = trial;
    for (trial.babies = 1; trial.babies <= shifts; trial.babies *= 2) {
        trial.giants = shifts / trial.babies;
        if (trial.babies == 1 || (schedule_columns(&trial) <= CKKS_MATRIX_MAX_COLUMNS &&
                                  schedule_cost(&trial) < schedule_cost(&best)))
            best = trial;
    }
    return best;
}

int schedule_tap_steps(const RotationSchedule *schedule, int tap) {
    const int middle = 3 * SIDE + 3;
    return tap_cell(middle, schedule->kernel, tap) - middle;
}

static void need_rotation(KeyNeeds *needs, int steps, int level) {
    int i = 0;
    while (i < needs->rotation_count && needs->rotations[i].steps != steps) i++;
    assert(i < LAYOUT_MAX_KEYS); /* 24 taps, and the powers of two. */
    if (i == needs->rotation_count) needs->rotations[needs->rotation_count++].steps = steps;
    needs->rotations[i].level = MAX(needs->rotations[i].level, level);
}

static void note_term(const CkksContext *context, const RotationSchedule *s, int level,
                      KeyNeeds *needs) {
    for (int tap = 0; tap < s->taps; tap++)
        if (tap != s->taps / 2) need_rotation(needs, schedule_tap_steps(s, tap), level);
    if (s->babies > 1) need_rotation(needs, CELLS, level);
    if (s->giants > 1) need_rotation(needs, CELLS * s->babies, level);
    for (int blocks = s->out_period; blocks < s->in_period; blocks *= 2)
        need_rotation(needs, CELLS * blocks, level);
    const int diagonals = s->giants * schedule_columns(s);
    needs->rotations_run += schedule_rotations(s);
    needs->diagonals += diagonals;
    needs->diagonal_bytes += ckks_matrix_entry_bytes(context, level) * diagonals;
}

static Status check_stage(const CkksContext *context, const FhePlan *plan, const Stage *stage,
                          KeyNeeds *needs, Error *err) {
    const int level = fhe_plan_level(plan, stage) + 1;
    if (stage->depth > context->top_level)
        return error_set(err, ERR_UNSUPPORTED, "the net needs %d levels, and there are %d",
                         fhe_plan_output(plan)->depth, context->top_level);
    if (stage->channels > block_count(context))
        return error_set(err, ERR_UNSUPPORTED, "it has %d channels, and a ciphertext holds %d",
                         stage->channels, block_count(context));
    if (stage->kind == STAGE_PRODUCT)
        needs->relinearization_level = MAX(needs->relinearization_level, level);
    for (int t = 0; t < stage->affine.term_count; t++) {
        const RotationSchedule schedule = layout_schedule(context, stage, &stage->affine.terms[t]);
        if (schedule_columns(&schedule) > CKKS_MATRIX_MAX_COLUMNS)
            return error_set(err, ERR_UNSUPPORTED, "its input has too many channels");
        note_term(context, &schedule, level, needs);
    }
    return OK;
}

Status layout_check(const CkksContext *context, const FhePlan *plan, KeyNeeds *needs, Error *err) {
    char name[CKKS_PARAMETERS_NAME_SIZE];
    ckks_parameters_name(&context->parameters, name);
    *needs = (KeyNeeds){.relinearization_level = -1};
    for (const Stage *stage = plan->stages + 1; stage <= fhe_plan_output(plan); stage++)
        TRY(error_prefix(err, check_stage(context, plan, stage, needs, err),
                         "node '%s' does not fit the parameters %s",
                         graph_node(plan->graph, stage->node)->spec.name, name));
    return OK;
}
