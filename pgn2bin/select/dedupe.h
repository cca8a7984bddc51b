/* dedupe.h: remembers games in a fixed amount of memory, four bytes each. Once that is full, new
 * games push old ones out, so a duplicate may slip through. The odds that a game is taken for a
 * duplicate when it is not are under one in 100 million. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { DEDUPE_DEFAULT_MIB = 64 };

typedef struct {
    uint32_t *marks; /* NULL: nothing counts as a duplicate. */
    size_t buckets;
    bool has_forgotten;
} Dedupe;

MUST_CHECK Status dedupe_open(Dedupe *dedupe, size_t bytes, Error *err);
void dedupe_close(Dedupe *dedupe);
/* Whether this hash was added before; adds it if not. Warns, once, when it starts to forget. */
bool dedupe_seen(Dedupe *dedupe, uint64_t hash);
