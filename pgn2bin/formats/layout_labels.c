/* Settles the unit of a table's evals, the coding of its results, and whose side both take. */
#include <math.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "pgn2bin/formats/cells.h"
#include "pgn2bin/formats/layout.h"

enum {
    LARGE_FOR_PAWNS = 20,
    ENOUGH_ROWS = 20, /* For what is absent from a column to mean something. */
    CLEAR_LEAD_PAWNS = 3,
};

typedef struct {
    unsigned numbers, fractions, large, over_one, pointed, two_ways;
} EvalCensus;

static EvalCensus count_evals(const TableLayout *layout, const TableStart *start) {
    EvalCensus census = {0};
    TextRow row;
    for (size_t offset = 0; table_start_next(start, &offset, &row);) {
        const NumberCell cell =
            cell_read_number(row_cell(&row, layout->columns.column[FIELD_EVAL]));
        const double size = fabs(cell.value);
        census.two_ways += cell.kind == NUMBER_TWO_WAYS;
        census.over_one += cell.kind >= NUMBER_PLAIN && size > 1;
        if (cell.kind != NUMBER_PLAIN || size == 0) continue;
        census.numbers++;
        census.fractions += size < LARGE_FOR_PAWNS && size != floor(size);
        census.large += size >= LARGE_FOR_PAWNS;
        census.pointed += cell.has_point;
    }
    return census;
}

static Status settle_unit(TableLayout *layout, const TableStart *start, Error *err) {
    const TextSpan name = row_cell(&start->header, layout->columns.column[FIELD_EVAL]);
    if (!layout->unit) layout->unit = (EvalUnit)start->options->evals.unit;
    layout->unit_is_stated = layout->unit;
    const EvalCensus census = count_evals(layout, start);
    layout->has_decimals = census.pointed > 0;
    if (layout->unit) return OK;
    const char *doubt = NULL;
    if (span_contains(name, "cp") || span_contains(name, "centi")) {
        /* People give this name to Lichess's evals too, which are pawns. */
        layout->unit = UNIT_CP;
        layout->unit_is_stated = true;
        if (census.large < 2 * census.fractions) doubt = "are named centipawns but look like pawns";
    } else if (census.fractions + census.large == 0) {
        layout->unit = UNIT_CP;
        layout->unit_is_assumed = true;
        doubt = census.pointed + census.two_ways > 0 ? "could be centipawns or pawns" : NULL;
    } else if (census.large >= 2 * census.fractions) {
        layout->unit = UNIT_CP;
    } else {
        layout->unit = UNIT_PAWNS;
        doubt = census.fractions < 2 * census.large ? "mix what look like centipawns and pawns"
                : census.over_one == 0 && census.numbers >= ENOUGH_ROWS
                    ? "all lie within -1 and 1, as expected scores would"
                    : NULL;
    }
    if (!doubt) return OK;
    return error_set(err, ERR_FORMAT,
                     "the evals in column %d %s; give --eval-unit cp or --eval-unit pawns",
                     layout->columns.column[FIELD_EVAL] + 1, doubt);
}

static Status settle_zero(TableLayout *layout, const TableStart *start, bool *has_numbers,
                          Error *err) {
    unsigned seen[7] = {0}, numbers = 0, texts = 0; /* By half points, from -2. */
    TextRow row;
    for (size_t offset = 0; table_start_next(start, &offset, &row);) {
        const ResultCell cell =
            cell_read_result(row_cell(&row, layout->columns.column[TAG_RESULT]));
        seen[cell.halves + 2] += cell.is_number;
        numbers += cell.is_number;
        texts += cell.outcome != OUTCOME_UNKNOWN;
    }
    *has_numbers = numbers > texts;
    if (!layout->zero) layout->zero = (ResultZero)start->options->result_zero;
    if (layout->zero || !*has_numbers) return OK;
    const unsigned losses = seen[0], zeros = seen[2], halves = seen[3], twos = seen[6];
    const int column = layout->columns.column[TAG_RESULT] + 1;
    if (10 * twos > numbers || (losses > 0 && halves > 0))
        return error_set(err, ERR_FORMAT,
                         "the results in column %d are neither 1, 0.5 and 0 nor 1, 0 and -1; "
                         "recode them, or give --column ignore=%d",
                         column, column);
    /* A number that names the winner may as well count the colours from 0. */
    const bool never_draws =
        numbers >= 10 * ENOUGH_ROWS &&
        !columns_is_named(&start->header, &layout->columns, TAG_RESULT, "winner");
    layout->zero = losses > 0                  ? ZERO_IS_DRAW
                   : halves > 0 || never_draws ? ZERO_IS_LOSS
                                               : ZERO_UNSTATED;
    if (layout->zero || zeros == 0) return OK;
    return error_set(err, ERR_FORMAT,
                     "a result of 0 in column %d could be a loss or a draw; give --result-zero "
                     "loss or --result-zero draw",
                     column);
}

static int whites_lead(const Board *board) {
    static const int pawns[] = {1, 3, 3, 5, 9};
    int lead = 0;
    for (PieceType type = PAWN; type < KING; type++)
        lead += pawns[type] * (bb_count(board_pieces(board, WHITE, type)) -
                               bb_count(board_pieces(board, BLACK, type)));
    return lead;
}

/* Whether a column's numbers go against White's lead in material when Black moves, and clearly less
 * often when White does: amid exchanges they do so for both. `level` favours nobody. */
static bool seems_movers(const TableLayout *layout, const TableStart *start, int field,
                         double level) {
    unsigned agree[COLOR_COUNT] = {0}, disagree[COLOR_COUNT] = {0};
    TextRow row;
    for (size_t offset = 0; table_start_next(start, &offset, &row);) {
        const NumberCell cell = cell_read_number(row_cell(&row, layout->columns.column[field]));
        Board board;
        if (cell.kind == NUMBER_NONE || cell.value == level ||
            fen_parse(row_cell(&row, layout->columns.column[TAG_FEN]).text, &board, NULL) != OK)
            continue;
        const int lead = whites_lead(&board);
        if (abs(lead) >= CLEAR_LEAD_PAWNS)
            ((cell.value > level) == (lead > 0) ? agree : disagree)[board.side]++;
    }
    double against[COLOR_COUNT];
    for (Color color = WHITE; color <= BLACK; color++)
        against[color] = (double)disagree[color] / MAX(agree[color] + disagree[color], 1);
    return disagree[BLACK] >= 5 && disagree[BLACK] > 2 * agree[BLACK] &&
           against[BLACK] >= against[WHITE] + 0.25;
}

static Status settle_sides(TableLayout *layout, const TableStart *start, bool results_are_numbers,
                           Error *err) {
    const ReadOptions *options = start->options;
    if (!layout->eval_side) layout->eval_side = (LabelSide)options->evals.side;
    if (!layout->result_side) layout->result_side = (LabelSide)options->result_side;
    const bool has_fens = layout->columns.column[TAG_FEN] >= 0;
    if (!layout->eval_side && has_fens && seems_movers(layout, start, FIELD_EVAL, 0))
        return error_set(
            err, ERR_FORMAT,
            "going by the material, the evals are from the mover's side, and not White's as "
            "usual; give --eval-side mover or --eval-side white");
    if (!layout->result_side && has_fens && results_are_numbers &&
        (layout->eval_side == SIDE_MOVER ||
         seems_movers(layout, start, TAG_RESULT, layout->zero == ZERO_IS_DRAW ? 0 : 0.5)))
        return error_set(err, ERR_FORMAT,
                         "the results may be from the mover's side, and not White's as usual; give "
                         "--result-side mover or --result-side white");
    return OK;
}

Status layout_settle_labels(TableLayout *layout, const TableStart *start, Error *err) {
    bool results_are_numbers;
    TRY(settle_unit(layout, start, err));
    TRY(settle_zero(layout, start, &results_are_numbers, err));
    return settle_sides(layout, start, results_are_numbers, err);
}
