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
