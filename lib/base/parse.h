/* parse.h: numbers from text. The whole string must be the number: no spaces, nothing after it,
 * no overflow, no NaN or infinity. On failure *out is untouched. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/macros.h"

MUST_CHECK bool parse_i64(const char *text, int64_t *out);
MUST_CHECK bool parse_u64(const char *text, uint64_t *out);
MUST_CHECK bool parse_double(const char *text, double *out);
/* true/false, yes/no, on/off or 1/0, in any letter case. */
MUST_CHECK bool parse_bool(const char *text, bool *out);
/* Seconds: "90", "90s", "15m", "2.5h", "1d", or "H:MM:SS" as SLURM writes it. Never negative. */
MUST_CHECK bool parse_duration(const char *text, double *seconds);
/* The index of text in a NULL-terminated list of words, or -1. */
int parse_choice(const char *text, const char *const *choices);
/* Whether the first length bytes of text look like a slip for word: for "did you mean" hints. */
bool text_is_near(const char *text, int length, const char *word);
