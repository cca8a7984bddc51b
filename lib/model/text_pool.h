/* text_pool.h: strings that are freed together. Start from {0}. Running out of memory is sticky:
 * the result is then "", so callers check text_pool_status once. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct {
    char **items;
    size_t count, capacity;
    bool failed;
} TextPool;

PRINTF_LIKE(2, 3) const char *text_pool_printf(TextPool *pool, const char *format, ...);
/* A copy of [start, end) without the spaces around it. */
const char *text_pool_trimmed(TextPool *pool, const char *start, const char *end);
MUST_CHECK Status text_pool_status(const TextPool *pool, Error *err);
void text_pool_free(TextPool *pool);
