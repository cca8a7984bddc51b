/* columns.h: what the columns of a table mean, going by their names. */
#pragma once
#include "pgn2bin/formats/rows.h"

/* The fields of a row: first the PGN tags, by PgnTagName, and then these. */
enum {
    FIELD_MOVES = TAG_COUNT,
    FIELD_EVAL,
    FIELD_MATE,
    FIELD_BEST, /* A move, or a line that starts with it. */
    FIELD_DEPTH,
    FIELD_CLOCK,
    FIELD_SPEED,
    FIELD_MINUTES, /* A time control whose base is in minutes. */
    FIELD_PLY,
    FIELD_PUZZLE, /* Any column that only puzzles have. */
    FIELD_COUNT
};

typedef struct {
    int column[FIELD_COUNT]; /* -1 for a field that the file lacks. */
    unsigned stated;         /* A bit for each field that --column names. */
    size_t width;
} Columns;

/* ERR_USAGE for a --column that is not ROLE=NAME. */
MUST_CHECK Status columns_check_options(const OptionList *stated, Error *err);
/* Whether this is a name for a column of moves or of positions. */
bool columns_name_is_essential(TextSpan name);
void columns_clear(Columns *columns, size_t width);
/* False unless the row is a header that names such a column. */
bool columns_from_header(const TextRow *header, const OptionList *stated, Columns *columns);
/* Applies --column, which may also give a number. ERR_FORMAT if one is not in the header. */
MUST_CHECK Status columns_apply_stated(const TextRow *header, const OptionList *stated,
                                       Columns *columns, Error *err);
/* The field that the column holds, or -1. */
int columns_field_at(const Columns *columns, int column);
bool columns_is_ignored(const TextRow *header, const OptionList *stated, int column);
/* Whether the field's column has this name. */
bool columns_is_named(const TextRow *header, const Columns *columns, int field, const char *name);
