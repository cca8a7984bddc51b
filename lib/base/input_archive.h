/* input_archive.h: the members of a zip, tar or 7z archive that may hold games. Private to the
 * input*.c files. */
#pragma once
#include "base/input_source.h"

enum { ARCHIVE_NAME_BYTES = 96 };

typedef struct Archive Archive;

/* Leaves *out NULL if the stream is no archive. Even on failure, *out is to be closed. */
MUST_CHECK Status members_open(Source *source, Archive **out, Error *err);
void members_close(Archive *archive); /* Accepts NULL. */
/* Pushes the next member on *top, and gives its name in a form fit to print. At the end, the member
 * is empty and the name NULL. `as_one_text` refuses members of different kinds. */
MUST_CHECK Status members_next(Archive *archive, bool as_one_text, Source **top, const char **name,
                               Error *err);
bool members_cut_short(const Archive *archive);
