/* row_reader.h: reads CSV and EPD, which hold a game or a position a row, into runs of rows that
 * other threads can parse. */
#pragma once
#include "base/buffer.h"
#include "pgn2bin/formats/columns.h"
#include "pgn2bin/formats/sniff.h"
#include "pgn2bin/select/summary.h"

typedef struct {
    uint64_t line;
    Fate fate; /* FATE_KEPT, or the damage that FIELD_MOVES then holds a whole message about. */
    bool is_puzzle;
    TextSpan field[FIELD_COUNT]; /* Each ends in a NUL, and the moves in PGN_PADDING of them. */
} TableRow;

typedef struct RowReader RowReader;

/* The input must outlive the table. */
MUST_CHECK Status table_open(Input *input, Content content, RowReader **out, Error *err);
void table_close(RowReader *table); /* Accepts NULL. */
/* Replaces `rows` with the next run; it is empty at the end. */
MUST_CHECK Status table_read(RowReader *table, Buffer *rows, Error *err);
/* Gives the row at *offset of a run and moves past it. False at the end. */
bool table_next_row(const Buffer *rows, size_t *offset, TableRow *row);
