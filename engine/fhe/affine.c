#include "engine/fhe/affine.h"

#include <stdlib.h>
#include <string.h>

static size_t weights_per_channel(const Term *term) {
    return term->kernel ? (size_t)term->kernel * term->kernel * term->source_channels : 1;
}

static Status append_term(Affine *x, Term term, Error *err) {
    if (x->term_count == AFFINE_MAX_TERMS)
        return error_set(err, ERR_UNSUPPORTED, "it sums more than %d branches", AFFINE_MAX_TERMS);
    term.weights = calloc(x->channels * weights_per_channel(&term), sizeof(double));
    if (!term.weights) return error_no_memory(err);
    x->terms[x->term_count++] = term;
    return OK;
}

Status affine_constant(int channels, Affine *out, Error *err) {
    *out = (Affine){.channels = channels, .bias = calloc((size_t)CELLS * channels, sizeof(double))};
    return out->bias ? OK : error_no_memory(err);
}

Status affine_identity(int source, int channels, Affine *out, Error *err) {
    TRY(affine_constant(channels, out, err));
    TRY(append_term(out, (Term){.source = source, .source_channels = channels}, err));
    for (int c = 0; c < channels; c++) out->terms[0].weights[c] = 1;
    return OK;
}

/* Padding is zero, not x's constant, so the new constant differs along the board's edges. */
static double convolve_constant(const Affine *x, int kernel, const float *filter, int cell) {
    double sum = 0;
    for (int tap = 0; tap < kernel * kernel; tap++) {
        const int read = tap_cell(cell, kernel, tap);
        for (int c = 0; read >= 0 && c < x->channels; c++)
            sum += filter[tap * x->channels + c] * x->bias[read * x->channels + c];
    }
    return sum;
}

Status affine_convolve(const Affine *x, int channels, int kernel, const float *weights,
                       const float *bias, Affine *out, Error *err) {
    const size_t filter_size = (size_t)kernel * kernel * x->channels;
    TRY(affine_constant(channels, out, err));
    for (int t = 0; t < x->term_count; t++) {
        TRY(append_term(out, (Term){x->terms[t].source, x->channels, kernel}, err));
        for (size_t i = 0; i < channels * filter_size; i++)
            out->terms[t].weights[i] = weights[i] * x->terms[t].weights[i % x->channels];
    }
    for (int cell = 0; cell < CELLS; cell++)
        for (int c = 0; c < channels; c++)
            out->bias[cell * channels + c] =
                (bias ? bias[c] : 0) +
                convolve_constant(x, kernel, weights + c * filter_size, cell);
    return OK;
}

Status affine_add(Affine *sum, const Affine *other, Error *err) {
    for (const Term *term = other->terms; term < other->terms + other->term_count; term++) {
        TRY(append_term(sum, *term, err));
        memcpy(sum->terms[sum->term_count - 1].weights, term->weights,
               sum->channels * weights_per_channel(term) * sizeof(double));
    }
    for (int i = 0; i < CELLS * sum->channels; i++) sum->bias[i] += other->bias[i];
    return OK;
}

void affine_rescale(Affine *x, int channel, double factor, double offset) {
    for (const Term *term = x->terms; term < x->terms + x->term_count; term++) {
        const size_t count = weights_per_channel(term);
        for (size_t i = 0; i < count; i++) term->weights[channel * count + i] *= factor;
    }
    for (int i = channel; i < CELLS * x->channels; i += x->channels)
        x->bias[i] = factor * x->bias[i] + offset;
}

bool affine_only_scales(const Affine *x) {
    for (int t = 0; t < x->term_count; t++)
        if (x->terms[t].kernel != 0) return false;
    return true;
}

void affine_free(Affine *x) {
    for (int t = 0; t < x->term_count; t++) free(x->terms[t].weights);
    free(x->bias);
    *x = (Affine){0};
}
