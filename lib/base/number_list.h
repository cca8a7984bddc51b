/* number_list.h: option values such as "0,5". */
#pragma once
#include <stdint.h>

#include "base/error.h"

/* Both take exactly as many numbers as `form` ("ELO0,ELO1") has fields. Counts are never negative.
 */
MUST_CHECK Status parse_real_list(const char *option, const char *form, const char *text,
                                  double *out, Error *err);
MUST_CHECK Status parse_count_list(const char *option, const char *form, const char *text,
                                   int64_t *out, Error *err);
