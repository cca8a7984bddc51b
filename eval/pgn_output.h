/* pgn_output.h: the --pgn file, which grows a whole game at a time. Start from {0}. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
    const char *path;
    FILE *stream; /* NULL if no file is wanted. */
    bool is_stdout, created, started;
} PgnOutput;

/* An existing file is kept until the first game comes. It needs `force`, unless it is the one that
 * an earlier run into `out_dir` (which may be NULL) wrote, as a resumed match writes it again.
 * With "-", whatever else the program prints goes to standard error from then on. */
MUST_CHECK Status pgn_output_open(PgnOutput *output, const char *path, const char *out_dir,
                                  bool force, Error *err);
MUST_CHECK Status pgn_output_add(PgnOutput *output, const char *game, Error *err);
void pgn_output_close(PgnOutput *output);
