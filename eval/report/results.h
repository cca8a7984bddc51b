/* results.h: matches and tournaments, from their result.json. A value that is missing or of the
 * wrong type shows as a dash. */
#pragma once
#include <jansson.h>

#include "eval/report/training.h"

enum { RESULT_VERSION = 1 };
#define RESULT_FILE "result.json"

/* Checks the file's kind and version. The caller releases *result. */
MUST_CHECK Status result_read(const char *path, json_t **result, Error *err);

/* `results` holds them by name. Checkpoints of one of `runs` get its colour. */
MUST_CHECK Status results_write_matches(Buffer *page, json_t *results, Error *err);
MUST_CHECK Status results_write_tournaments(Buffer *page, json_t *results, const TrainingRun *runs,
                                            int run_count, Error *err);

/* For those two. */
bool result_is(const json_t *result, const char *kind);
bool result_is_void(const json_t *result);                      /* Through forfeits. */
double result_number(const json_t *object, const char *key);    /* NAN if there is none. */
const char *result_text(const json_t *object, const char *key); /* "" if there is none. */
