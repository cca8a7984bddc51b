/* read_input.h: an input through pgn2bin's formats, with no filter and no data set. */
#pragma once
#include "base/buffer.h"

/* `format` is a name of --format, or NULL. Appends the stored games, and any messages about the
 * rest. */
MUST_CHECK Status read_input(const char *path, const char *format, Buffer *games, Buffer *messages,
                             Error *err);
