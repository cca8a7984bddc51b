#include "engine/fhe/layer.h"

typedef struct {
    const RotationSchedule *schedule;
    const Term *term;
    int channels, blocks;
} Diagonals;

static double weight_at(const Diagonals *d, int out, int tap, int in) {
    const Term *term = d->term;
    if (out >= d->channels || in >= term->source_channels) return 0;
    if (term->kernel == 0) return term->weights[out];
    return term->weights[((size_t)out * d->schedule->taps + tap) * term->source_channels + in];
}

/* The giant step has yet to move each block to its place. Zeros stand for the board's padding. */
static void fill_diagonal(const void *source, int giant, int column, double *slots) {
    const Diagonals *d = source;
    const RotationSchedule *s = d->schedule;
    const int tap = column % s->taps, baby = column / s->taps % s->babies;
    const int piece = column / s->taps / s->babies;
    for (int block = 0; block < d->blocks; block++) {
        const int out = (block + d->blocks - giant * s->babies) % s->out_period;
        const int in = piece * s->in_period + (block + baby) % s->in_period;
        const double weight = weight_at(d, out, tap, in);
        for (int cell = 0; cell < CELLS; cell++)
            *slots++ = tap_cell(cell, s->kernel, tap) >= 0 ? weight : 0;
    }
}

Status layer_create(const CkksContext *context, const Stage *stage, const Term *term, int level,
                    double scale, int threads, Layer *out, Error *err) {
    *out = (Layer){.schedule = layout_schedule(context, stage, term), .level = level};
    const Diagonals source = {&out->schedule, term, stage->channels, (int)context->slots / CELLS};
    const CkksMatrixSpec spec = {.rows = out->schedule.giants,
                                 .inputs = schedule_inputs(&out->schedule),
                                 .taps = out->schedule.taps,
                                 .level = level,
                                 .scale = scale,
                                 .entry = fill_diagonal,
                                 .source = &source};
    return ckks_matrix_create(context, &spec, threads, &out->diagonals, err);
}

void layer_free(Layer *layer) {
    ckks_matrix_free(layer->diagonals);
    layer->diagonals = NULL;
}

void workspace_reserve(LayerWorkspace *w, const Layer *layer) {
    const RotationSchedule *s = &layer->schedule;
    w->input_count = MAX(w->input_count, schedule_inputs(s));
    w->digits_count = MAX(w->digits_count, s->taps > 1 ? schedule_inputs(s) : 1);
    w->row_count = MAX(w->row_count, s->giants);
}

Status workspace_allocate(LayerWorkspace *w, int level, Error *err) {
    TRY(ciphertexts_create(w->context, level, w->input_count, &w->inputs, err));
    TRY(digits_create(w->context, level, w->digits_count, &w->digits, err));
    TRY(ciphertexts_create(w->context, level + 1, w->row_count, &w->rows, err)); /* Extended. */
    return ckks_evaluator_create(w->context, level, w->threads, &w->evaluator, err);
}

void workspace_free(LayerWorkspace *w) {
    ciphertexts_free(w->inputs, w->input_count);
    digits_free(w->digits, w->digits_count);
    ciphertexts_free(w->rows, w->row_count);
    ckks_evaluator_free(w->evaluator);
}

/* Each channel shift is split into digits once, which serves its taps and the next shift. */
static void take_baby_steps(const Layer *layer, const LayerWorkspace *w, const EvalKey *key,
                            const Ciphertext *pieces) {
    const RotationSchedule *s = &layer->schedule;
    for (int i = 0; i < schedule_inputs(s); i++) {
        Ciphertext *input = &w->inputs[i];
        Digits *digits = &w->digits[s->taps > 1 ? i : 0];
        const bool has_next = (i + 1) % s->babies != 0;
        if (i % s->babies == 0)
            ciphertext_copy(w->context, input, &pieces[i / s->babies], layer->level);
        if (has_next || s->taps > 1) ckks_hoist(w->evaluator, input, digits);
        if (has_next)
            ckks_rotate_hoisted(w->evaluator, input, digits, eval_key_rotation(key, CELLS),
                                input + 1);
    }
}

/* By Horner's rule, so that every step uses the same key. The sum ends in the first row. */
static void take_giant_steps(const RotationSchedule *s, const LayerWorkspace *w,
                             const EvalKey *key) {
    for (Ciphertext *row = w->rows + s->giants - 1; row > w->rows; row--) {
        ckks_rotate_extended(w->evaluator, row, eval_key_rotation(key, CELLS * s->babies));
        ciphertext_add(w->context, row - 1, row);
    }
    ckks_drop_special(w->evaluator, w->rows);
}

const Ciphertext *layer_apply(const Layer *layer, const LayerWorkspace *w, const EvalKey *key,
                              const Ciphertext *in) {
    const RotationSchedule *s = &layer->schedule;
    const RotationKey *taps[FHE_PLAN_MAX_KERNEL * FHE_PLAN_MAX_KERNEL];
    for (int tap = 0; tap < s->taps; tap++) {
        const int steps = schedule_tap_steps(s, tap);
        taps[tap] = steps ? eval_key_rotation(key, steps) : NULL;
    }
    take_baby_steps(layer, w, key, in);
    ckks_matrix_apply(layer->diagonals, &(CkksMatrixOperands){w->inputs, taps, w->digits}, w->rows);
    take_giant_steps(s, w, key);
    for (int blocks = s->out_period; blocks < s->in_period; blocks *= 2) {
        ckks_rotate(w->evaluator, w->rows, eval_key_rotation(key, CELLS * blocks), w->inputs);
        ciphertext_add(w->context, w->rows, w->inputs);
    }
    return w->rows;
}
