#include "engine/fhe/layer.h"

typedef struct {
    const Schedule *schedule;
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
    const Schedule *s = d->schedule;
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
                                 .columns = schedule_columns(&out->schedule),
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

/* Each channel shift is split into digits once, which serves its taps and the next shift. */
static void take_baby_steps(const Layer *layer, const LayerWorkspace *w, const EvalKey *key,
                            const Ciphertext *in, Ciphertext *columns) {
    const Schedule *s = &layer->schedule;
    const int centre = s->taps / 2;
    ciphertext_copy(w->context, &columns[centre], in, layer->level);
    for (int baby = 0; baby < s->babies; baby++, columns += s->taps) {
        const bool has_next = baby + 1 < s->babies;
        if (has_next || s->taps > 1) ckks_hoist(w->evaluator, &columns[centre]);
        for (int tap = 0; tap < s->taps; tap++)
            if (tap != centre)
                ckks_rotate_hoisted(w->evaluator,
                                    eval_key_rotation(key, schedule_tap_steps(s, tap)),
                                    &columns[tap]);
        if (has_next)
            ckks_rotate_hoisted(w->evaluator, eval_key_rotation(key, CELLS),
                                &columns[s->taps + centre]);
    }
}

const Ciphertext *layer_apply(const Layer *layer, const LayerWorkspace *workspace,
                              const EvalKey *key, const Ciphertext *in) {
    const Schedule *s = &layer->schedule;
    Ciphertext *rows = workspace->rows, *columns = workspace->columns;
    for (int piece = 0; piece < s->pieces; piece++)
        take_baby_steps(layer, workspace, key, &in[piece], columns + piece * s->babies * s->taps);
    ckks_matrix_apply(workspace->context, layer->diagonals, columns, rows, workspace->threads);
    /* Horner's rule, so that every giant step uses the same key. */
    for (int giant = s->giants - 1; giant > 0; giant--) {
        ckks_rotate(workspace->evaluator, &rows[giant], eval_key_rotation(key, CELLS * s->babies),
                    &rows[giant]);
        ciphertext_add(workspace->context, &rows[giant - 1], &rows[giant]);
    }
    for (int blocks = s->out_period; blocks < s->in_period; blocks *= 2) {
        ckks_rotate(workspace->evaluator, rows, eval_key_rotation(key, CELLS * blocks), columns);
        ciphertext_add(workspace->context, rows, columns);
    }
    return rows;
}
