/* settings.h: what training runs were given, and where they differ. */
#pragma once
#include <jansson.h>

#include "base/buffer.h"

/* Adds the run in `dir` to `runs`, an object by folder: each key of its resolved.ini, as --set
 * spells it, and the seed, data and starting net of its provenance.json. Either may be missing. */
MUST_CHECK Status settings_read(const char *dir, json_t *runs, Error *err);
/* {setting: [its text in each run, or null]}, for the settings on which the runs disagree. */
json_t *settings_that_differ(json_t *runs);
void settings_write(Buffer *page, json_t *runs, json_t *differences);
