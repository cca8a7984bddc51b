/* kernels_vector.h: the kernels on vectors of doubles, included once for each instruction set.
 *
 * A fused multiply-add gives the rounding error of a product exactly, so with primes below 2^46 a
 * product is reduced in six operations. Values are signed whole numbers that may grow to 2^51
 * between reductions. The including file defines Vector, LANES, KERNELS and the vector_ functions.
 */
#include <string.h>

#include "base/macros.h"
#include "ckks/kernels.h"

typedef uint64_t Bits __attribute__((vector_size(sizeof(Vector))));

typedef struct {
    Vector p, inverse;
} PrimeField;

/* Adding this leaves no bits for a fraction, so it rounds; its low bits then hold the number. */
#define ROUNDER 0x1.8p52

static ALWAYS_INLINE Vector splat(double x) { return x - (Vector){0}; }

static ALWAYS_INLINE PrimeField field_of(uint64_t p) {
    return (PrimeField){splat((double)p), splat(1.0 / (double)p)};
}

static ALWAYS_INLINE Vector load(const void *from) {
    Vector x;
    memcpy(&x, from, sizeof x);
    return x;
}

static ALWAYS_INLINE void store(void *to, Vector x) { memcpy(to, &x, sizeof x); }

static ALWAYS_INLINE Vector load_residues(const uint64_t *from) {
#ifdef vector_from_whole
    return vector_from_whole((Bits)load(from));
#else
    return (Vector)((Bits)load(from) | (Bits)splat(ROUNDER)) - ROUNDER;
#endif
}

/* To within about p / 2 of zero. */
static ALWAYS_INLINE Vector reduce(Vector x, PrimeField f) {
    return vector_fnma(vector_fma(x, f.inverse, splat(ROUNDER)) - ROUNDER, f.p, x);
}

static ALWAYS_INLINE Vector multiply(Vector a, Vector b, PrimeField f) {
    const Vector rounded = a * b;
    return reduce(rounded, f) + vector_fms(a, b, rounded);
}

/* For x between -p and p. */
static ALWAYS_INLINE void store_reduced(uint64_t *to, Vector x, PrimeField f) {
    x += (Vector)((Bits)(x < 0) & (Bits)f.p);
    store(to, (Vector)((Bits)(x + ROUNDER) ^ (Bits)splat(ROUNDER)));
}

static ALWAYS_INLINE void store_residues(uint64_t *to, Vector x, PrimeField f) {
    store_reduced(to, reduce(x, f), f);
}

static ALWAYS_INLINE void butterfly(Vector *low, Vector *high, Vector root, PrimeField f) {
    const Vector product = multiply(*high, root, f);
    *high = *low - product;
    *low += product;
}

static ALWAYS_INLINE void inverse_butterfly(Vector *low, Vector *high, Vector root, PrimeField f) {
    const Vector difference = *low - *high;
    *low += *high;
    *high = multiply(difference, root, f);
}

/* The first stage, which also converts: each value grows by under p a stage, so none is reduced. */
static void forward_first(const CkksPrime *prime, uint64_t *to, const uint64_t *from,
                          uint64_t from_p) {
    const PrimeField f = field_of(prime->modulus.p);
    const Vector source = splat((double)from_p), half = source * 0.5;
    const Vector root = splat(prime->real_roots[1]);
    const size_t gap = prime->degree / 2;
    for (size_t i = 0; i < gap; i += LANES) {
        Vector low = load_residues(from + i), high = load_residues(from + gap + i);
        low -= (Vector)((Bits)(low > half) & (Bits)source);
        high -= (Vector)((Bits)(high > half) & (Bits)source);
        butterfly(&low, &high, root, f);
        store(to + i, low);
        store(to + gap + i, high);
    }
}

/* One stage on a block of 2 gap values. `node` numbers the blocks of all stages as a heap does. */
static ALWAYS_INLINE void one_stage(const double *roots, uint64_t *x, size_t gap, size_t node,
                                    PrimeField f, bool inverse) {
    const Vector root = splat(roots[node]);
    for (size_t i = 0; i < gap; i += LANES) {
        Vector low = load(x + i), high = load(x + gap + i);
        (inverse ? inverse_butterfly : butterfly)(&low, &high, root, f);
        store(x + i, inverse ? reduce(low, f) : low);
        store(x + gap + i, high);
    }
}

/* Two stages on a block of 4 gap values, in one pass over it. */
static ALWAYS_INLINE void two_stages(const double *roots, uint64_t *x, size_t gap, size_t node,
                                     PrimeField f, bool inverse) {
    const Vector outer = splat(roots[node]);
    const Vector left = splat(roots[2 * node]), right = splat(roots[2 * node + 1]);
    for (uint64_t *at = x; at < x + gap; at += LANES) {
        Vector a = load(at), b = load(at + gap), c = load(at + 2 * gap), d = load(at + 3 * gap);
        if (inverse) {
            inverse_butterfly(&a, &b, left, f);
            inverse_butterfly(&c, &d, right, f);
            inverse_butterfly(&a, &c, outer, f);
            inverse_butterfly(&b, &d, outer, f);
            a = reduce(a, f);
        } else {
            butterfly(&a, &c, outer, f);
            butterfly(&b, &d, outer, f);
            butterfly(&a, &b, left, f);
            butterfly(&c, &d, right, f);
        }
        store(at, a);
        store(at + gap, b);
        store(at + 2 * gap, c);
        store(at + 3 * gap, d);
    }
}

/* The stages within 2 LANES values. Interleaving the two vectors halves the distance between the
 * values that face each other, and after the last stage it restores their order. Several pairs go
 * together because each one is a long chain of dependent operations. */
enum { PAIR = 2 * LANES, PAIRS_AT_ONCE = 4 };

static ALWAYS_INLINE void forward_pairs(const double *roots, uint64_t *x, size_t node,
                                        PrimeField f) {
    Vector low[PAIRS_AT_ONCE], high[PAIRS_AT_ONCE];
#pragma GCC unroll 4
    for (int k = 0; k < PAIRS_AT_ONCE; k++)
        low[k] = load(x + k * PAIR), high[k] = load(x + k * PAIR + LANES);
#pragma GCC unroll 4
    for (int width = 1; width <= LANES; width *= 2) {
#pragma GCC unroll 4
        for (int k = 0; k < PAIRS_AT_ONCE; k++) {
            butterfly(&low[k], &high[k], vector_repeat(roots + (node + k) * width, width), f);
            vector_interleave(&low[k], &high[k]);
        }
    }
#pragma GCC unroll 4
    for (int k = 0; k < PAIRS_AT_ONCE; k++) {
        store_residues(x + k * PAIR, low[k], f);
        store_residues(x + k * PAIR + LANES, high[k], f);
    }
}

static ALWAYS_INLINE void inverse_pairs(const double *roots, uint64_t *to, const uint64_t *from,
                                        size_t node, PrimeField f) {
    Vector low[PAIRS_AT_ONCE], high[PAIRS_AT_ONCE];
#pragma GCC unroll 4
    for (int k = 0; k < PAIRS_AT_ONCE; k++)
        low[k] = load_residues(from + k * PAIR), high[k] = load_residues(from + k * PAIR + LANES);
#pragma GCC unroll 4
    for (int width = LANES; width >= 1; width /= 2) {
#pragma GCC unroll 4
        for (int k = 0; k < PAIRS_AT_ONCE; k++) {
            vector_deinterleave(&low[k], &high[k]);
            inverse_butterfly(&low[k], &high[k], vector_repeat(roots + (node + k) * width, width),
                              f);
        }
    }
#pragma GCC unroll 4
    for (int k = 0; k < PAIRS_AT_ONCE; k++) {
        store(to + k * PAIR, reduce(low[k], f));
        store(to + k * PAIR + LANES, high[k]);
    }
}

/* Blocks of this many values fit the first-level cache, and are finished before the next starts. */
enum { CACHED_BLOCK = 2048 };

/* Runs the stages that take blocks of `size` down to blocks of `last`, on x[0, length). */
static ALWAYS_INLINE void stages(const CkksPrime *prime, uint64_t *x, size_t start, size_t length,
                                 size_t size, size_t last, bool inverse) {
    const double *roots = inverse ? prime->real_inverse_roots : prime->real_roots;
    const PrimeField f = field_of(prime->modulus.p);
    for (int left = __builtin_ctzll(size / last); left > 0;) {
        const int count = left % 2 ? 1 : 2;
        const size_t block = inverse ? size >> (left - count) : last << left;
        size_t node = (prime->degree + start) >> __builtin_ctzll(block);
        for (size_t at = start; at < start + length; at += block, node++)
            if (count == 1)
                one_stage(roots, x + at, block / 2, node, f, inverse);
            else
                two_stages(roots, x + at, block / 4, node, f, inverse);
        left -= count;
    }
}

static void forward(const CkksPrime *prime, uint64_t *to, const uint64_t *from, uint64_t from_p) {
    const size_t degree = prime->degree, block = MIN(CACHED_BLOCK, degree / 2);
    if (from_p >> CKKS_VECTOR_MAX_BITS) {
        for (size_t i = 0; i < degree; i++)
            to[i] = mod_from_signed(mod_centered(from[i], from_p), &prime->modulus);
        from = to, from_p = prime->modulus.p;
    }
    const PrimeField f = field_of(prime->modulus.p);
    forward_first(prime, to, from, from_p);
    stages(prime, to, 0, degree, degree / 2, block, false);
    for (size_t start = 0; start < degree; start += block) {
        stages(prime, to, start, block, block, PAIR, false);
        for (size_t at = start; at < start + block; at += PAIRS_AT_ONCE * PAIR)
            forward_pairs(prime->real_roots, to + at, (degree + at) / PAIR, f);
    }
}

static void inverse(const CkksPrime *prime, uint64_t *to, const uint64_t *from) {
    const size_t degree = prime->degree, block = MIN(CACHED_BLOCK, degree);
    const PrimeField f = field_of(prime->modulus.p);
    for (size_t start = 0; start < degree; start += block) {
        for (size_t at = start; at < start + block; at += PAIRS_AT_ONCE * PAIR)
            inverse_pairs(prime->real_inverse_roots, to + at, from + at, (degree + at) / PAIR, f);
        stages(prime, to, start, block, block, PAIR, true);
    }
    stages(prime, to, 0, degree, degree, block, true);
    const Vector scale = splat((double)prime->inverse_degree.value);
    for (size_t i = 0; i < degree; i += LANES)
        store_residues(to + i, multiply(load(to + i), scale, f), f);
}

/* The operands are more streams than the cache's own prefetching follows. */
static ALWAYS_INLINE Vector load_streamed(const uint64_t *from, int vector) {
    if (vector * LANES % CKKS_LINE == 0)
        __builtin_prefetch(from + vector * LANES + CKKS_DOT_STEP, 0, 2);
    return load_residues(from + vector * LANES);
}

/* An exact sum of products in four operations a term. `high` starts at a power of two above any
 * such sum, so each addition rounds at one known place, and `low` collects what is rounded off. */
typedef struct {
    Vector high, low;
} LongSum;

enum { TERMS_THAT_FIT = 32 };

static ALWAYS_INLINE Vector long_sum_start(const CkksPrime *prime) {
    const Vector above_p = splat((double)((uint64_t)1 << prime->modulus.bits));
    return above_p * above_p * (double)TERMS_THAT_FIT;
}

static ALWAYS_INLINE void long_sum_add(LongSum *sum, Vector a, Vector b) {
    const Vector high = vector_fma(a, b, sum->high);
    sum->low += vector_fms(a, b, high - sum->high);
    sum->high = high;
}

/* Leaves the whole sum, reduced, in `low`. */
static ALWAYS_INLINE void long_sum_fold(LongSum *sum, Vector start, PrimeField f) {
    *sum = (LongSum){start, reduce(reduce(sum->high - start, f) + sum->low, f)};
}

static void dot(const CkksPrime *prime, uint64_t *const sums[2], const DotTerm *terms, int count,
                size_t length) {
    enum { VECTORS = LANES / 2 };
    const PrimeField f = field_of(prime->modulus.p);
    const Vector start = long_sum_start(prime);
    for (size_t i = 0; i < length; i += VECTORS * LANES) {
        LongSum first[VECTORS], second[VECTORS];
#pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) first[v] = second[v] = (LongSum){start, splat(0)};
        for (int t = 0; t < count;) {
            for (const int end = MIN(count, t + TERMS_THAT_FIT); t < end; t++) {
#pragma GCC unroll 4
                for (int v = 0; v < VECTORS; v++) {
                    const Vector factor = load_streamed(terms[t].factor + i, v);
                    long_sum_add(&first[v], factor, load_streamed(terms[t].pair[0] + i, v));
                    long_sum_add(&second[v], factor, load_streamed(terms[t].pair[1] + i, v));
                }
            }
#pragma GCC unroll 4
            for (int v = 0; v < VECTORS; v++)
                long_sum_fold(&first[v], start, f), long_sum_fold(&second[v], start, f);
        }
#pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) {
            store_reduced(sums[0] + i + v * LANES, first[v].low, f);
            store_reduced(sums[1] + i + v * LANES, second[v].low, f);
        }
    }
}

/* One row, for the vector of each line that starts at residue `i`. */
static ALWAYS_INLINE void multiply_row(ResidueBundle out, const uint64_t *entries,
                                       ResidueBundle *bundles, int columns, int i, Vector start,
                                       PrimeField f) {
    enum { PREFETCH_AHEAD = 64 * CKKS_LINE }; /* The entries of all calls are one long stream. */
    LongSum sums[CKKS_BUNDLE];
#pragma GCC unroll 4
    for (int line = 0; line < CKKS_BUNDLE; line++) sums[line] = (LongSum){start, splat(0)};
    for (int c = 0; c < columns;) {
        for (const int end = MIN(columns, c + TERMS_THAT_FIT); c < end; c++) {
            __builtin_prefetch(entries + c * CKKS_LINE + PREFETCH_AHEAD, 0, 2);
            const Vector entry = load_residues(entries + c * CKKS_LINE + i);
#pragma GCC unroll 4
            for (int line = 0; line < CKKS_BUNDLE; line++)
                long_sum_add(&sums[line], entry, load_residues(bundles[c][line] + i));
        }
#pragma GCC unroll 4
        for (int line = 0; line < CKKS_BUNDLE; line++) long_sum_fold(&sums[line], start, f);
    }
#pragma GCC unroll 4
    for (int line = 0; line < CKKS_BUNDLE; line++) store_reduced(out[line] + i, sums[line].low, f);
}

static void multiply_matrix(const CkksPrime *prime, ResidueBundle *sums, const uint64_t *entries,
                            ResidueBundle *bundles, int rows, int columns) {
    const PrimeField f = field_of(prime->modulus.p);
    const Vector start = long_sum_start(prime);
    for (int row = 0; row < rows; row++, entries += columns * CKKS_LINE)
        for (int i = 0; i < CKKS_LINE; i += LANES)
            multiply_row(sums[row], entries, bundles, columns, i, start, f);
}

static void scale_difference(const CkksPrime *prime, uint64_t *to, const uint64_t *a,
                             const uint64_t *b, Factor factor) {
    const PrimeField f = field_of(prime->modulus.p);
    const Vector scale = splat((double)factor.value);
    for (size_t i = 0, degree = prime->degree; i < degree; i += LANES)
        store_residues(to + i, multiply(load_residues(a + i) - load_residues(b + i), scale, f), f);
}

static void add(const CkksPrime *prime, uint64_t *to, const uint64_t *a, const uint64_t *b) {
    const PrimeField f = field_of(prime->modulus.p);
    for (size_t i = 0, degree = prime->degree; i < degree; i += LANES)
        store_residues(to + i, load_residues(a + i) + load_residues(b + i), f);
}

const CkksKernels KERNELS = {forward, inverse, dot, multiply_matrix, scale_difference, add};
