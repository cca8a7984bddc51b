/* skips.h: the entries of a file that a reader had to pass over. */
#pragma once
#include <stddef.h>

#include "base/error.h"

enum { SKIPS_KEPT = 3 };

typedef struct {
    size_t count;
    Error first[SKIPS_KEPT]; /* Each with its file, line and cause. */
} Skips;

static inline void skips_add(Skips *skips, const Error *why) {
    if (skips->count < SKIPS_KEPT) skips->first[skips->count] = *why;
    skips->count++;
}

/* The error for a file in which no entry was of use. */
static inline Status skips_refuse_file(const Skips *skips, const char *name, const char *thing,
                                       Error *err) {
    if (skips->count == 0) return error_set(err, ERR_FORMAT, "%s: holds no %s", name, thing);
    return error_set(err, ERR_FORMAT, "%s: holds no usable %s; the first of %zu: %s", name, thing,
                     skips->count, skips->first[0].message);
}
