#include "ckks/modulus.h"

#include <stddef.h>

#include "base/macros.h"

Factor mod_factor(uint64_t value, uint64_t p) {
    return (Factor){value, (uint64_t)(((Wide)value << 64) / p)};
}

Modulus modulus_create(uint64_t p) {
    return (Modulus){.p = p,
                     .bits = 64 - __builtin_clzll(p),
                     .one = mod_factor(1, p),
                     .two_to_64 = mod_factor((uint64_t)(((Wide)1 << 64) % p), p)};
}

uint64_t mod_power(uint64_t base, uint64_t exponent, const Modulus *m) {
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base = mod_mul(base, base, m))
        if (exponent & 1) result = mod_mul(result, base, m);
    return result;
}

uint64_t mod_inverse(uint64_t x, const Modulus *m) { return mod_power(x, m->p - 2, m); }

static bool passes_miller_rabin(uint64_t base, const Modulus *m) {
    const int twos = __builtin_ctzll(m->p - 1);
    uint64_t x = mod_power(base, (m->p - 1) >> twos, m);
    if (x == 1) return true;
    for (int i = 0; i < twos; i++, x = mod_mul(x, x, m))
        if (x == m->p - 1) return true;
    return false;
}

bool is_prime(uint64_t n) {
    /* These bases leave no composite below 2^64. */
    static const uint64_t bases[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    if (n < 2) return false;
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        if (n % bases[i] == 0) return n == bases[i];
    const Modulus m = modulus_create(n);
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        if (!passes_miller_rabin(bases[i], &m)) return false;
    return true;
}

uint64_t mod_least_root(uint64_t order, const Modulus *m) {
    uint64_t root = 1;
    for (uint64_t base = 2; mod_power(root, order / 2, m) != m->p - 1; base++)
        root = mod_power(base, (m->p - 1) / order, m);
    /* The other roots of this order are its odd powers. */
    const uint64_t square = mod_mul(root, root, m);
    uint64_t least = root;
    for (uint64_t i = 1; i < order / 2; i++) {
        root = mod_mul(root, square, m);
        least = MIN(least, root);
    }
    return least;
}
