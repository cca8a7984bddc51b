#include <string.h>

#include "base/macros.h"
#include "ckks/kernels.h"

/* Harvey's butterflies: values stay below 4p, and are reduced once at the end. */
static void forward(const CkksPrime *prime, uint64_t *to, const uint64_t *from, uint64_t from_p) {
    const uint64_t p = prime->modulus.p;
    const size_t degree = prime->degree;
    for (size_t i = 0; i < degree; i++)
        to[i] =
            from_p == p ? from[i] : mod_from_signed(mod_centered(from[i], from_p), &prime->modulus);
    for (size_t groups = 1, gap = degree / 2; gap > 0; groups *= 2, gap /= 2) {
        for (size_t group = 0; group < groups; group++) {
            const Factor root = prime->roots[groups + group];
            uint64_t *low = to + 2 * group * gap, *high = low + gap;
            for (size_t i = 0; i < gap; i++) {
                const uint64_t x = fold_below(low[i], 2 * p), y = mod_scale_lazy(high[i], root, p);
                low[i] = x + y;
                high[i] = x + 2 * p - y;
            }
        }
    }
    for (size_t i = 0; i < degree; i++) to[i] = fold_below(fold_below(to[i], 2 * p), p);
}

static void inverse(const CkksPrime *prime, uint64_t *to, const uint64_t *from) {
    const uint64_t p = prime->modulus.p;
    const size_t degree = prime->degree;
    memmove(to, from, degree * sizeof *to);
    for (size_t groups = degree / 2, gap = 1; groups > 0; groups /= 2, gap *= 2) {
        for (size_t group = 0; group < groups; group++) {
            const Factor root = prime->inverse_roots[groups + group];
            uint64_t *low = to + 2 * group * gap, *high = low + gap;
            for (size_t i = 0; i < gap; i++) {
                const uint64_t x = low[i], y = high[i];
                low[i] = fold_below(x + y, 2 * p);
                high[i] = mod_scale_lazy(x + 2 * p - y, root, p);
            }
        }
    }
    for (size_t i = 0; i < degree; i++) to[i] = mod_scale(to[i], prime->inverse_degree, p);
}

enum { TERMS_THAT_FIT = 128 }; /* Products are below 2^120. */

static void dot(const CkksPrime *prime, uint64_t *const sums[2], const DotTerm *terms, int count,
                size_t length) {
    for (size_t i = 0; i < length; i++) {
        Wide first = 0, second = 0;
        for (int start = 0; start < count; start += TERMS_THAT_FIT) {
            for (int t = start; t < MIN(count, start + TERMS_THAT_FIT); t++) {
                first += (Wide)terms[t].factor[i] * terms[t].pair[0][i];
                second += (Wide)terms[t].factor[i] * terms[t].pair[1][i];
            }
            first = mod_reduce_wide(first, &prime->modulus);
            second = mod_reduce_wide(second, &prime->modulus);
        }
        sums[0][i] = (uint64_t)first;
        sums[1][i] = (uint64_t)second;
    }
}

static void multiply_matrix(const CkksPrime *prime, ResidueBundle *sums, const uint64_t *entries,
                            ResidueBundle *bundles, int rows, int columns) {
    for (int row = 0; row < rows; row++, entries += columns * CKKS_LINE) {
        for (int at = 0; at < CKKS_BUNDLE * CKKS_LINE; at++) {
            const int line = at / CKKS_LINE, i = at % CKKS_LINE;
            Wide sum = 0;
            for (int start = 0; start < columns; start += TERMS_THAT_FIT) {
                for (int c = start; c < MIN(columns, start + TERMS_THAT_FIT); c++)
                    sum += (Wide)entries[c * CKKS_LINE + i] * bundles[c][line][i];
                sum = mod_reduce_wide(sum, &prime->modulus);
            }
            sums[row][line][i] = (uint64_t)sum;
        }
    }
}

static void scale_difference(const CkksPrime *prime, uint64_t *to, const uint64_t *a,
                             const uint64_t *b, Factor factor) {
    const uint64_t p = prime->modulus.p;
    for (size_t i = 0; i < prime->degree; i++) to[i] = mod_scale(a[i] + p - b[i], factor, p);
}

static void add(const CkksPrime *prime, uint64_t *to, const uint64_t *a, const uint64_t *b) {
    const uint64_t p = prime->modulus.p;
    for (size_t i = 0; i < prime->degree; i++) to[i] = mod_add(a[i], b[i], p);
}

const CkksKernels ckks_kernels_portable = {forward,         inverse,          dot,
                                           multiply_matrix, scale_difference, add};
