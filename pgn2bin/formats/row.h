/* row.h: the game or position in one row of a table. */
#pragma once
#include "pgn2bin/formats/layout.h"

typedef struct {
    uint64_t line;
    TextSpan field[FIELD_COUNT]; /* Each ends in a NUL. */
} RowFields;

void row_split(const TextRow *row, const TableLayout *layout, RowFields *fields);

typedef struct {
    Judgement judgement;
    GameInfo info; /* As the row gives it, before the board had its say. */
    PgnVerdict verdict;
} RowResult;

/* Reads the row into worker->row. It only fails if the row shows that the layout is wrong. */
MUST_CHECK Status row_read(const RowFields *fields, const TableLayout *layout, ParseThread *worker,
                           RowResult *result, Error *err);
