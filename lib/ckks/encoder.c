/* With n = N / 2 and z = exp(i pi / N), a real polynomial's values at z^(4t + 1) are the n-point
 * Fourier transform of (c[k] + i c[k + n]) z^k. Its values at the other odd powers are conjugates.
 */
#include "ckks/encoder.h"

#include <math.h>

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

void ckks_transform_signed(const CkksPrime *prime, const CkksKernels *kernels,
                           const int64_t *coefficients, uint64_t *run) {
    for (size_t i = 0; i < prime->degree; i++)
        run[i] = mod_from_signed(coefficients[i], &prime->modulus);
    kernels->forward(prime, run, run, prime->modulus.p);
}
