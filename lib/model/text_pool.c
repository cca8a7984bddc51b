#include "model/text_pool.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

const char *text_pool_printf(TextPool *pool, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    pool->failed =
        pool->failed ||
        array_reserve(&pool->items, &pool->capacity, pool->count + 1, sizeof(char *), NULL) != OK ||
        vasprintf(&text, format, arguments) < 0;
    va_end(arguments);
    if (pool->failed) return "";
    pool->items[pool->count++] = text;
    return text;
}

const char *text_pool_trimmed(TextPool *pool, const char *start, const char *end) {
    while (start < end && isspace((unsigned char)*start)) start++;
    while (start < end && isspace((unsigned char)end[-1])) end--;
    return text_pool_printf(pool, "%.*s", (int)(end - start), start);
}

Status text_pool_status(const TextPool *pool, Error *err) {
    return pool->failed ? error_no_memory(err) : OK;
}

void text_pool_free(TextPool *pool) {
    for (size_t i = 0; i < pool->count; i++) free(pool->items[i]);
    free(pool->items);
    *pool = (TextPool){0};
}
