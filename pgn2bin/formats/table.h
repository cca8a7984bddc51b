/* table.h: formats with a game or a position a row. Each gives its rows as cells, and the rest is
 * shared: settling the layout, reading the labels, and joining rows that follow on into games. */
#pragma once
#include "pgn2bin/formats/layout.h"

/* The start of a format's state. */
typedef struct TableReader {
    /* Adds a row to `rows`, or fails as csv_read() does. Sets `at_end`, or `next_header` for a
     * header, when it adds none. */
    Status (*read_row)(struct TableReader *table, Input *input, Buffer *rows, Error *err);
    TableLayout layout;
    Buffer header, next_header; /* A row each, or empty. */
    bool is_settled, at_end;
} TableReader;

void table_free(TableReader *table);
/* For InputFormat. */
MUST_CHECK Status table_take(OpenInput *in, InputBatch *batch, Error *err);
MUST_CHECK Status table_parse(InputBatch *batch, ParseThread *worker, Error *err);

/* A batch's data starts with this, and goes on with rows. After those come the names of any
 * columns that are not read, as rows too. */
typedef struct {
    TableLayout layout;
    size_t rows_end;
} TableHead;
