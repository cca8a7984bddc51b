/* columns.h: what the columns of a CSV file mean. */
#pragma once
#include "base/csv.h"
#include "chess/pgn_fields.h"

/* The fields of a row: first the PGN tags, by PgnTagName, and then these. */
enum {
    FIELD_MOVES = TAG_COUNT,
    FIELD_EVAL,
    FIELD_BEST,
    FIELD_SPEED,
    FIELD_MINUTES, /* A time control whose base is in minutes. */
    FIELD_PUZZLE,  /* Any column that only puzzles have. */
    FIELD_COUNT
};

typedef struct {
    int column[FIELD_COUNT]; /* -1 for a field that the file lacks. */
    size_t width;
    bool is_puzzle;
} Columns;

/* Whether this is a name for a column of moves or of positions. */
bool columns_name_is_essential(TextSpan name);
/* False unless the row is a header that names such a column. */
bool columns_from_header(const CsvRow *row, Columns *columns);
/* For puzzles and evaluations with no header: false unless the row is one of those. */
bool columns_from_values(const CsvRow *row, Columns *columns);
/* ERR_FORMAT, listing the columns of `found` (joined by commas) and those that would do. */
Status columns_missing(const char *found, Error *err);
