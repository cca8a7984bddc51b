/* With n = N / 2 and z = exp(i pi / N), a real polynomial's values at z^(4t + 1) are the n-point
 * Fourier transform of (c[k] + i c[k + n]) z^k. Its values at the other odd powers are conjugates.
 */
#include "ckks/encoder.h"

#include <math.h>
#include <stdlib.h>

static Complex times(Complex a, Complex b) {
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static Complex conjugate(Complex a) { return (Complex){a.re, -a.im}; }

/* In place, from bit-reversed order to natural order, with positive exponents. */
static void fourier(const CkksContext *context, Complex *x) {
    const size_t n = context->slots;
    for (size_t gap = 1; gap < n; gap *= 2) {
        const size_t root_step = context->degree / gap;
        for (size_t start = 0; start < n; start += 2 * gap) {
            for (size_t k = 0; k < gap; k++) {
                const Complex a = x[start + k];
                const Complex b = times(x[start + gap + k], context->unit_roots[k * root_step]);
                x[start + k] = (Complex){a.re + b.re, a.im + b.im};
                x[start + gap + k] = (Complex){a.re - b.re, a.im - b.im};
            }
        }
    }
}

static size_t reversed_slot(const CkksContext *context, size_t index) {
    return context->reversed[2 * index];
}

/* The t for which z^(4t + 1) is z^exponent or its conjugate. */
static size_t frequency_of(const CkksContext *context, uint32_t exponent) {
    return ((exponent % 4 == 1 ? exponent : 0u - exponent) & (2 * context->degree - 1)) / 4;
}

void ckks_encode(const CkksContext *context, const double *values, double scale, Complex *work,
                 int64_t *coefficients) {
    const size_t n = context->slots;
    uint32_t exponent = 1;
    for (size_t j = 0; j < n; j++, exponent *= 3)
        work[reversed_slot(context, frequency_of(context, exponent))] =
            (Complex){values[j] * scale / (double)n, 0};
    fourier(context, work); /* Of real input, the conjugate of this is the inverse transform. */
    for (size_t k = 0; k < n; k++) {
        const Complex pair = conjugate(times(work[k], context->unit_roots[k]));
        coefficients[k] = llrint(pair.re);
        coefficients[k + n] = llrint(pair.im);
    }
}

void ckks_decode(const CkksContext *context, const int64_t *coefficients, double scale,
                 Complex *work, Complex *slots) {
    const size_t n = context->slots;
    for (size_t k = 0; k < n; k++) {
        const Complex pair = {(double)coefficients[k] / scale, (double)coefficients[k + n] / scale};
        work[reversed_slot(context, k)] = times(pair, context->unit_roots[k]);
    }
    fourier(context, work);
    uint32_t exponent = 1;
    for (size_t j = 0; j < n; j++, exponent *= 3) {
        const Complex value = work[frequency_of(context, exponent)];
        slots[j] = exponent % 4 == 1 ? value : conjugate(value);
    }
}

/* Real values give c[N - k] = -c[k], but rounding may not have kept it so. */
static void make_symmetric(const CkksContext *context, int64_t *coefficients) {
    coefficients[context->slots] = 0;
    for (size_t k = 1; k < context->slots; k++)
        coefficients[context->degree - k] = -coefficients[k];
}

/* Makes them residues of the least odd modulus that holds them, from which any kernel can lift. */
static uint64_t wrap_negatives(const CkksContext *context, int64_t *coefficients) {
    int64_t largest = 0;
    for (size_t k = 0; k < context->slots; k++) largest = MAX(largest, llabs(coefficients[k]));
    const int64_t modulus = 2 * largest + 1;
    for (size_t k = 0; k < context->degree; k++)
        coefficients[k] += modulus & (coefficients[k] >> 63);
    return (uint64_t)modulus;
}

Status ckks_encode_public(const CkksContext *context, const double *values, double scale, int level,
                          bool extended, uint64_t *runs, Error *err) {
    for (size_t i = 0; i < context->slots; i++)
        if (!(fabs(values[i] * scale) < 0x1p61))
            return error_set(err, ERR_NUMERIC, "the value %g is too large to encode", values[i]);
    Complex *work = calloc(context->slots, sizeof *work);
    if (!work) return error_no_memory(err);
    /* The first run holds the coefficients, so it is transformed last. */
    int64_t *coefficients = (int64_t *)runs;
    ckks_encode(context, values, scale, work, coefficients);
    free(work);
    make_symmetric(context, coefficients);
    const uint64_t modulus = wrap_negatives(context, coefficients);
    for (int run = level + extended; run >= 0; run--) {
        const CkksPrime *prime = ckks_prime(context, level, run);
        prime->kernels->forward(prime, runs + run * context->degree, runs, modulus);
    }
    return OK;
}
