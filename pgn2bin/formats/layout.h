/* layout.h: how a table is to be read. What its header leaves open is settled once, for whole
 * columns, from its first rows; what they leave open too is refused. */
#pragma once
#include "pgn2bin/formats/columns.h"

typedef struct {
    Columns columns;
    bool is_puzzle;
    bool has_game_ids;      /* Its ids are those of games, and not of rows. */
    bool move_came_before;  /* A row's move led to its FEN. */
    bool lists_lines;       /* Rows with one FEN are lines of its searches. */
    bool keeps_castling;    /* Rights off the standard squares are meant. */
    bool has_engine_scores; /* With coded mates and fillers, as Stockfish writes them. */
    EvalUnit unit;
    bool unit_is_stated, unit_is_assumed;
    bool has_decimals; /* If not, "1.250" among centipawns groups thousands. */
    LabelSide eval_side, result_side;
    ResultZero zero; /* Unstated if the first rows have no result that is a number. */
} TableLayout;

/* A table's header, which has no cells if there is none, and its first rows. */
typedef struct {
    TextRow header;
    const Buffer *rows;
    size_t first; /* The offset of the first. */
    const ReadOptions *options;
} TableStart;

/* Completes a layout that has its named columns, and whatever its format fixes. */
MUST_CHECK Status layout_settle(TableLayout *layout, const TableStart *start, Error *err);
/* Whether a column that the layout does not read looks as if it held labels. */
bool layout_misses_label(const TableLayout *layout, const TableStart *start, int column);

/* Private to layout_settle(): the units, codes and sides of evals and results. */
MUST_CHECK Status layout_settle_labels(TableLayout *layout, const TableStart *start, Error *err);

/* Gives the rows that are not damaged. Start *offset at 0. */
static inline bool table_start_next(const TableStart *start, size_t *offset, TextRow *row) {
    *offset = MAX(*offset, start->first);
    while (rows_next(start->rows, offset, row))
        if (row->fate == FATE_KEPT) return true;
    return false;
}
