/* private_file.h: files that hold secrets. Only their owner may reach them, links are not followed,
 * and their bytes pass through no buffer but the caller's. */
#pragma once
#include <stddef.h>

#include "base/error.h"

/* Makes the folder with mode 0700, or checks the one that exists. An empty one is given that mode.
 */
MUST_CHECK Status private_dir_make(const char *path, Error *err);
/* Refuses a folder that others may enter, and says how to mend it. */
MUST_CHECK Status private_dir_check(const char *path, Error *err);

/* Mode 0600, under a temporary name, synced, then renamed over path. */
MUST_CHECK Status private_file_write(const char *path, const void *bytes, size_t size, Error *err);
/* Refuses a link, a file that others may read or write, and one larger than capacity. */
MUST_CHECK Status private_file_read(const char *path, void *bytes, size_t capacity, size_t *size,
                                    Error *err);
