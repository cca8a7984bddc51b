#include "ckks/parameters.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MIN_PRIME_BITS = 20, MAX_PRIME_BITS = 60 };

/* The largest modulus, special prime included, that keeps 128 bits with a uniform ternary secret
 * and errors of deviation 3.2. These are the current guidelines, tighter than the 2018 standard. */
typedef struct {
    int degree, classical_bits, quantum_bits;
} SecurityLimit;

static const SecurityLimit limits[] = {
    {1024, 26, 20},   {2048, 53, 40},    {4096, 106, 80},
    {8192, 214, 161}, {16384, 430, 322}, {32768, 868, 644},
};

static const struct {
    const char *name;
    CkksParameters parameters;
} named_sets[] = {
    {"S13", {8192, 38, 5, 27, 40}},
    {"S14", {16384, 44, 7, 33, 46}},
    {"S14D", {16384, 44, 11, 31, 45}},
    {"S15", {32768, 50, 18, 40, 55}},
};

static const SecurityLimit *find_limit(int degree) {
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i].degree == degree) return &limits[i];
    return NULL;
}

int ckks_modulus_bits(const CkksParameters *parameters) {
    return parameters->base_bits + parameters->levels * parameters->scale_bits +
           parameters->special_bits;
}

bool ckks_resists_quantum(const CkksParameters *parameters) {
    return ckks_modulus_bits(parameters) <= find_limit(parameters->degree)->quantum_bits;
}

/* The limit on the modulus is in proportion to the dimension. */
int ckks_spare_dimensions(const CkksParameters *parameters) {
    const int limit_bits = find_limit(parameters->degree)->classical_bits;
    return parameters->degree * (limit_bits - ckks_modulus_bits(parameters)) / limit_bits;
}

Status ckks_parameters_check(const CkksParameters *parameters, Error *err) {
    const SecurityLimit *limit = find_limit(parameters->degree);
    if (!limit)
        return error_set(err, ERR_UNSUPPORTED, "N=%d: must be a power of two from 1024 to 32768",
                         parameters->degree);
    const unsigned sizes = (unsigned)(parameters->base_bits | parameters->levels |
                                      parameters->scale_bits | parameters->special_bits);
    if (sizes > INT16_MAX) return error_set(err, ERR_UNSUPPORTED, "the prime sizes make no sense");
    if (ckks_modulus_bits(parameters) > limit->classical_bits)
        return error_set(
            err, ERR_UNSUPPORTED,
            "N=%d with a %d-bit modulus is under 128 bits of security: lattice attacks "
            "get easier as the modulus grows, and this N allows %d bits at most; use "
            "a larger N or fewer levels",
            parameters->degree, ckks_modulus_bits(parameters), limit->classical_bits);
    if (parameters->levels < 1 || parameters->levels > CKKS_MAX_LEVELS)
        return error_set(err, ERR_UNSUPPORTED, "%d levels: must be from 1 to %d",
                         parameters->levels, CKKS_MAX_LEVELS);
    if (parameters->scale_bits < MIN_PRIME_BITS ||
        parameters->base_bits <= parameters->scale_bits ||
        parameters->special_bits < parameters->base_bits ||
        parameters->special_bits > MAX_PRIME_BITS)
        return error_set(err, ERR_UNSUPPORTED,
                         "prime sizes must obey %d <= scale < base <= special <= %d bits",
                         MIN_PRIME_BITS, MAX_PRIME_BITS);
    return OK;
}

/* Missing trailing fields stay zero, so that "2048:60" is refused for its security. */
static bool parse_long_form(const char *text, CkksParameters *out) {
    int *const fields[] = {&out->degree, &out->base_bits, &out->levels, &out->scale_bits,
                           &out->special_bits};
    static const char separators[] = ":+x+";
    *out = (CkksParameters){0};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > (i == 0 ? 7 : 4)) return false;
        *fields[i] = (int)strtol(text, NULL, 10);
        if (text[digits] == '\0') return i > 0;
        if (text[digits] != separators[i]) return false;
        text += digits + 1;
    }
    return false;
}

Status ckks_parameters_parse(const char *text, CkksParameters *out, Error *err) {
    for (size_t i = 0; i < COUNT_OF(named_sets); i++) {
        if (strcasecmp(text, named_sets[i].name) != 0) continue;
        *out = named_sets[i].parameters;
        return ckks_parameters_check(out, err);
    }
    if (!parse_long_form(text, out))
        return error_set(err, ERR_FORMAT,
                         "'%s' is not S13, S14, S14D, S15 or of the form 16384:44+7x33+46", text);
    return ckks_parameters_check(out, err);
}

void ckks_parameters_name(const CkksParameters *parameters, char name[CKKS_PARAMETERS_NAME_SIZE]) {
    snprintf(name, CKKS_PARAMETERS_NAME_SIZE, "%d:%d+%dx%d+%d", parameters->degree,
             parameters->base_bits, parameters->levels, parameters->scale_bits,
             parameters->special_bits);
    for (size_t i = 0; i < COUNT_OF(named_sets); i++)
        if (memcmp(parameters, &named_sets[i].parameters, sizeof *parameters) == 0)
            snprintf(name, CKKS_PARAMETERS_NAME_SIZE, "%s", named_sets[i].name);
}
