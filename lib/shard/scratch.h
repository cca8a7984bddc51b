/* scratch.h: a file with no name, which is gone once it is closed or the process dies. */
#pragma once
#include <stdio.h>

#include "base/error.h"

/* For writing and reading, in `folder`, or in $TMPDIR if that is NULL. */
MUST_CHECK Status scratch_file_open(const char *folder, FILE **file, Error *err);
