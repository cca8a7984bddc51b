#include "ckks/context.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/cpu.h"
#include "base/memory.h"

static const CkksKernels *fastest_kernels(int prime_bits) {
#ifdef __x86_64__
    if (prime_bits <= CKKS_VECTOR_MAX_BITS && cpu_level() != CPU_PORTABLE)
        return cpu_level() == CPU_AVX512 ? &ckks_kernels_avx512 : &ckks_kernels_avx2;
#endif
    (void)prime_bits;
    return &ckks_kernels_portable;
}

/* The largest prime of this size that is 1 modulo 2N and not among the first `taken`, or 0. */
static uint64_t next_prime(const CkksContext *context, int taken, int bits) {
    const uint64_t step = 2 * context->degree;
    uint64_t candidate = ((uint64_t)1 << bits) - step + 1;
    for (int i = 0; i < taken; i++)
        if (context->primes[i].modulus.bits == bits)
            candidate = context->primes[i].modulus.p - step;
    for (; candidate >> (bits - 1); candidate -= step)
        if (is_prime(candidate)) return candidate;
    return 0;
}

static void fill_powers(const CkksContext *context, const Modulus *modulus, uint64_t root,
                        Factor *factors, double *reals) {
    uint64_t power = 1;
    for (size_t i = 0; i < context->degree; i++, power = mod_mul(power, root, modulus)) {
        factors[context->reversed[i]] = mod_factor(power, modulus->p);
        reals[context->reversed[i]] = (double)mod_centered(power, modulus->p);
    }
}

static Status add_prime(CkksContext *context, int index, int bits, Error *err) {
    const uint64_t p = next_prime(context, index, bits);
    const size_t degree = context->degree;
    if (p == 0)
        return error_set(err, ERR_UNSUPPORTED, "there are too few %d-bit primes for N=%zu", bits,
                         degree);
    CkksPrime *prime = &context->primes[index];
    *prime = (CkksPrime){.modulus = modulus_create(p),
                         .degree = degree,
                         .roots = memory_aligned(2 * degree, sizeof(Factor)),
                         .real_roots = memory_aligned(2 * degree, sizeof(double)),
                         .kernels = fastest_kernels(bits)};
    if (!prime->roots || !prime->real_roots) return error_no_memory(err);
    prime->inverse_roots = prime->roots + degree;
    prime->real_inverse_roots = prime->real_roots + degree;
    const Modulus *modulus = &prime->modulus;
    const uint64_t root = mod_least_root(2 * degree, modulus);
    fill_powers(context, modulus, root, prime->roots, prime->real_roots);
    fill_powers(context, modulus, mod_inverse(root, modulus), prime->inverse_roots,
                prime->real_inverse_roots);
    prime->inverse_degree = mod_factor(mod_inverse(degree, modulus), p);
    for (int j = 0; j < index; j++) {
        const Modulus *lower = &context->primes[j].modulus;
        context->inverses[index][j] = mod_factor(mod_inverse(p % lower->p, lower), lower->p);
    }
    return OK;
}

static Status fill_tables(CkksContext *context, Error *err) {
    const size_t degree = context->degree;
    context->reversed = memory_aligned(degree, sizeof(uint32_t));
    context->unit_roots = memory_aligned(degree, sizeof(Complex));
    if (!context->reversed || !context->unit_roots) return error_no_memory(err);
    for (size_t i = 0; i < degree; i++) {
        context->reversed[i] = context->reversed[i / 2] / 2 + (uint32_t)(i % 2 * degree / 2);
        const double angle = M_PI * (double)i / (double)degree;
        context->unit_roots[i] = (Complex){cos(angle), sin(angle)};
    }
    const CkksParameters *parameters = &context->parameters;
    TRY(add_prime(context, 0, parameters->base_bits, err));
    for (int level = 1; level <= parameters->levels; level++)
        TRY(add_prime(context, level, parameters->scale_bits, err));
    return add_prime(context, parameters->levels + 1, parameters->special_bits, err);
}

Status ckks_context_create(const CkksParameters *parameters, CkksContext **out, Error *err) {
    *out = NULL;
    TRY(ckks_parameters_check(parameters, err));
    if (sodium_init() < 0) return error_set(err, ERR_IO, "no secure source of random numbers");
    CkksContext *context = calloc(1, sizeof *context);
    if (!context) return error_no_memory(err);
    context->parameters = *parameters;
    context->degree = (size_t)parameters->degree;
    context->slots = context->degree / 2;
    context->top_level = parameters->levels;
    context->scale = ldexp(1, parameters->scale_bits);
    const Status status = fill_tables(context, err);
    if (status == OK)
        *out = context;
    else
        ckks_context_free(context);
    return status;
}

void ckks_context_free(CkksContext *context) {
    if (!context) return;
    for (int i = 0; i < CKKS_MAX_PRIMES; i++) {
        free(context->primes[i].roots);
        free(context->primes[i].real_roots);
    }
    free(context->reversed);
    free(context->unit_roots);
    free(context);
}

uint32_t ckks_galois_element(const CkksContext *context, int steps) {
    uint32_t element = 1;
    for (size_t left = (size_t)steps & (context->slots - 1); left > 0; left--) element *= 3;
    return element & (uint32_t)(2 * context->degree - 1);
}

void ckks_galois_sources(const CkksContext *context, uint32_t element, uint32_t *sources) {
    for (size_t i = 0; i < context->degree; i++) {
        const uint32_t exponent = element * (2 * context->reversed[i] + 1);
        sources[i] = context->reversed[(exponent / 2) & (context->degree - 1)];
    }
}
