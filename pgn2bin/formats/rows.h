/* rows.h: a run of rows of cells, copied out of a text so that another thread can parse them. */
#pragma once
#include "pgn2bin/formats/format.h"

enum { ROWS_TARGET_BYTES = 1 << 18 };

typedef struct {
    uint64_t line;
    Fate fate; /* FATE_KEPT, or damage, about which the one cell is a whole message. */
    uint32_t count, size;
    const char *cells; /* One after another, each ending in a NUL. */
} TextRow;

void rows_add(Buffer *rows, uint64_t line, const char *const *cells, size_t count);
/* Makes a row of a failure to read one. Returns the status unless that costs just this row. */
MUST_CHECK Status rows_add_failure(Buffer *rows, const Input *input, Status status,
                                   const Error *err);
/* Gives the row at *offset and moves past it. False at the end. */
bool rows_next(const Buffer *rows, size_t *offset, TextRow *row);
TextSpan row_cell(const TextRow *row, int column); /* Empty for -1, and past the row's end. */

/* The next line that is neither empty nor a # comment, without its indent; NULL at the end. */
MUST_CHECK Status read_filled_line(Input *input, char **line, Error *err);
/* InputFormat.take for a format with a position a line: each such line is a row of one cell. */
MUST_CHECK Status rows_take_lines(OpenInput *in, InputBatch *batch, Error *err);
/* InputFormat.parse for those: `read` fills in the worker's game, or else fails, as a bad row. */
typedef Status LineReader(InputBatch *batch, const TextRow *row, GameRecord *game, Error *err);
MUST_CHECK Status rows_parse_lines(InputBatch *batch, ParseThread *worker, LineReader *read);
