/* cells.h: what a cell of a table says, before its column has given it a unit or a side. */
#pragma once
#include "chess/pgn_fields.h"
#include "chess/score.h"

/* Empty, or how pandas, R and databases write a missing value. */
bool cell_is_missing(TextSpan cell);
/* Without square brackets or quotes around it. */
TextSpan cell_unwrap(TextSpan cell);
/* Whether a column or an opcode of this name would hold a label. */
bool cell_names_label(TextSpan name);

typedef struct {
    enum { NUMBER_NONE, NUMBER_MATE, NUMBER_PLAIN, NUMBER_TWO_WAYS } kind;
    double value;   /* A mate's moves; for "1,250" and "1.250", the smaller reading. */
    bool has_point; /* Or a decimal comma. */
    WrittenScore mate;
} NumberCell;

/* As spreadsheets write numbers in any country, or a mate such as "#+3". */
NumberCell cell_read_number(TextSpan cell);

typedef struct {
    Outcome outcome; /* Of text such as "1-0" or "draw". */
    bool is_number, has_point;
    int halves; /* Of a number from -1 to 2. */
} ResultCell;

ResultCell cell_read_result(TextSpan cell);
/* From White's 0, 1 or 2 half points. */
static inline Outcome outcome_of_points(int halves) {
    return (Outcome)(OUTCOME_BLACK_WINS - halves);
}
