/* Finds what columns hold where their names do not say. */
#include "pgn2bin/formats/layout.h"

#include <string.h>

#include "chess/fen.h"
#include "chess/san_parse.h"
#include "pgn2bin/formats/cells.h"

enum { ROWS_TO_SURVEY = 200 };

/* How many of a column's first cells are of each kind. One may be of several. */
typedef struct {
    unsigned filled, fens, moves, single_moves, numbers, results, sure_results, flags, repeats;
} Survey;

static void survey_cell(Survey *survey, TextSpan cell) {
    Board board;
    SanWord word;
    TextSpan rest = cell;
    const TextSpan first = span_take_word(&rest);
    const ResultCell result = cell_read_result(cell);
    const bool is_move = san_read_word(first.text, first.length, &word) && word.form == SAN_MOVE;
    survey->filled++;
    survey->fens += cell.length > 15 && fen_parse(cell.text, &board, NULL) == OK;
    survey->moves += is_move;
    survey->single_moves += rest.length == 0 && cell.length < 8;
    survey->numbers += cell_read_number(cell).kind != NUMBER_NONE;
    survey->results += result.outcome != OUTCOME_UNKNOWN ||
                       (result.is_number && result.halves <= 2) || span_is(cell, "*");
    survey->sure_results +=
        result.outcome != OUTCOME_UNKNOWN || (result.is_number && result.halves == 1);
    survey->flags += span_is(cell, "0") || span_is(cell, "1");
}

static Survey survey_column(const TableStart *start, int column) {
    Survey survey = {0};
    TextSpan last = {"", 0};
    TextRow row;
    size_t offset = 0;
    for (int i = 0; column >= 0 && i < ROWS_TO_SURVEY && table_start_next(start, &offset, &row);
         i++) {
        const TextSpan cell = row_cell(&row, column);
        if (cell_is_missing(cell)) continue;
        survey_cell(&survey, cell);
        survey.repeats += strcmp(cell.text, last.text) == 0;
        last = cell;
    }
    return survey;
}

static bool most(unsigned count, const Survey *survey) { return 2 * count > survey->filled; }
static bool all(unsigned count, const Survey *survey) {
    return count > 0 && count == survey->filled;
}

/* How the rows' first moves fit a column of FENs. */
typedef struct {
    unsigned rows, legal, already_played;
} MoveFit;

static MoveFit fit_moves(const TableStart *start, int fens, int moves) {
    MoveFit fit = {0};
    TextRow row;
    for (size_t offset = 0; fit.rows < ROWS_TO_SURVEY && table_start_next(start, &offset, &row);) {
        TextSpan cell = row_cell(&row, moves);
        while (span_take_any(&cell, "123456789.['\" ")) continue;
        const TextSpan text = span_take_until(&cell, " ',\"]");
        Board board;
        SanWord word;
        Move move;
        if (fen_parse(row_cell(&row, fens).text, &board, NULL) != OK ||
            !san_read_word(text.text, text.length, &word))
            continue;
        fit.rows++;
        if (san_resolve(&board, &word, &move) == SAN_FITS)
            fit.legal++;
        else if (word.form == SAN_MOVE && bb_has(board.by_color[board.side ^ 1], word.to))
            fit.already_played +=
                word.type == NO_PIECE_TYPE || word.type == piece_type(board.squares[word.to]);
    }
    return fit;
}

static bool is_free(const TableLayout *layout, const TableStart *start, int column) {
    return columns_field_at(&layout->columns, column) < 0 &&
           !columns_is_ignored(&start->header, &start->options->columns, column);
}

static size_t widest_row(const TableStart *start) {
    size_t widest = start->header.count;
    TextRow row;
    for (size_t offset = 0; start->header.count == 0 && table_start_next(start, &offset, &row);)
        widest = MAX(widest, row.count);
    return widest;
}

/* Beside whole games it is only their start if their moves fit it, as it may be where they ended.
 */
static Status find_fens(TableLayout *layout, const TableStart *start, Error *err) {
    int *column = layout->columns.column, found = -1, count = 0;
    const Survey moves = survey_column(start, column[FIELD_MOVES]);
    if (columns_is_named(&start->header, &layout->columns, FIELD_MOVES, "pgn")) return OK;
    for (int i = 0, width = (int)widest_row(start); i < width; i++) {
        const Survey survey = is_free(layout, start, i) ? survey_column(start, i) : (Survey){0};
        if (!most(survey.fens, &survey)) continue;
        const MoveFit fit = fit_moves(start, i, column[FIELD_MOVES]);
        if (fit.rows > 0 && 10 * fit.legal >= 9 * fit.rows) {
            column[TAG_FEN] = i;
            return OK;
        }
        found = i;
        count++;
    }
    if (count == 0 || (moves.filled > 0 && !most(moves.single_moves, &moves))) return OK;
    column[TAG_FEN] = found;
    return count == 1
               ? OK
               : error_set(err, ERR_FORMAT,
                           "%d columns hold positions; choose one with --column fen=NAME", count);
}

/* With no header, a FEN is followed by a puzzle's moves, or by an eval, a result or both. */
static Status find_unnamed(TableLayout *layout, const TableStart *start, Error *err) {
    int *column = layout->columns.column;
    const int width = (int)widest_row(start), next = column[TAG_FEN] + 1;
    const Survey after = survey_column(start, next);
    if (most(after.moves, &after)) {
        column[FIELD_MOVES] = next;
        layout->is_puzzle = !most(after.single_moves, &after);
        if (layout->is_puzzle && next == 2) column[TAG_GAME_ID] = 0;
        return OK;
    }
    for (int i = 0; i < width; i++) {
        const Survey survey = is_free(layout, start, i) ? survey_column(start, i) : (Survey){0};
        const bool is_result =
            (most(survey.results, &survey) && survey.results > survey.numbers) ||
            (all(survey.results, &survey) && (survey.sure_results > 0 || column[FIELD_EVAL] >= 0));
        int *role = &column[is_result ? TAG_RESULT : FIELD_EVAL];
        if (survey.filled == 0) continue;
        if (i < next || *role >= 0 || (!is_result && !most(survey.numbers, &survey)))
            return error_set(
                err, ERR_FORMAT,
                "there is no header to say what column %d holds; add one, or give --column ROLE=%d",
                i + 1, i + 1);
        *role = i;
    }
    return OK;
}

/* "score" is a game's as often as a position's, and so is a column with no name. */
static Status tell_score_from_result(TableLayout *layout, const TableStart *start, Error *err) {
    int *column = layout->columns.column;
    const Survey survey = survey_column(start, column[FIELD_EVAL]);
    const bool is_vague = start->header.count == 0 ||
                          columns_is_named(&start->header, &layout->columns, FIELD_EVAL, "score");
    if (!is_vague || layout->columns.stated >> FIELD_EVAL & 1 || column[TAG_RESULT] >= 0 ||
        !all(survey.results, &survey))
        return OK;
    if (survey.sure_results == 0 && column[TAG_FEN] >= 0)
        return start->options->evals.unit
                   ? OK
                   : error_set(err, ERR_FORMAT,
                               "column %d could hold evals or results; give --column eval=%d or "
                               "--column result=%d",
                               column[FIELD_EVAL] + 1, column[FIELD_EVAL] + 1,
                               column[FIELD_EVAL] + 1);
    column[TAG_RESULT] = column[FIELD_EVAL];
    column[FIELD_EVAL] = -1;
    return OK;
}

static void settle_positions(TableLayout *layout, const TableStart *start) {
    Columns *columns = &layout->columns;
    int *column = columns->column;
    const TextRow *header = &start->header;
    const Survey moves = survey_column(start, column[FIELD_MOVES]),
                 ids = survey_column(start, column[TAG_GAME_ID]);
    const Survey mates = survey_column(start, column[FIELD_MATE]),
                 evals = survey_column(start, column[FIELD_EVAL]);
    const MoveFit fit = fit_moves(start, column[TAG_FEN], column[FIELD_MOVES]);
    const bool has_single_moves = most(moves.single_moves, &moves);
    layout->is_puzzle |= column[FIELD_MOVES] >= 0 && column[FIELD_PUZZLE] >= 0 && !has_single_moves;
    layout->move_came_before = has_single_moves && fit.already_played > fit.legal;
    layout->has_game_ids = !layout->is_puzzle && (moves.filled == 0 || has_single_moves) &&
                           (!columns_is_named(header, columns, TAG_GAME_ID, "id") ||
                            columns->stated >> TAG_GAME_ID & 1 || ids.repeats > 0);
    layout->lists_lines =
        column[FIELD_MOVES] < 0 && column[FIELD_BEST] >= 0 &&
        (column[FIELD_EVAL] >= 0 || column[FIELD_MATE] >= 0) &&
        (column[FIELD_DEPTH] >= 0 || columns_is_named(header, columns, FIELD_BEST, "line") ||
         columns_is_named(header, columns, FIELD_BEST, "pv"));
    layout->keeps_castling =
        layout->lists_lines ||
        (column[FIELD_PLY] >= 0 && columns_is_named(header, columns, TAG_GAME_ID, "game"));
    /* A flag that marks which evals are mates gives no distance. */
    if (all(mates.flags, &mates) && mates.filled == evals.filled && mates.filled > 1 &&
        !(columns->stated >> FIELD_MATE & 1))
        column[FIELD_MATE] = -1;
}

Status layout_settle(TableLayout *layout, const TableStart *start, Error *err) {
    Columns *columns = &layout->columns;
    int *column = columns->column;
    const bool is_fixed = layout->zero != ZERO_UNSTATED;
    if (!is_fixed)
        TRY(columns_apply_stated(&start->header, &start->options->columns, columns, err));
    if (column[TAG_FEN] < 0) TRY(find_fens(layout, start, err));
    if (column[TAG_FEN] < 0 && column[FIELD_MOVES] < 0)
        return error_set(
            err, ERR_FORMAT,
            "no column holds games or positions; name one with --column fen=NAME or moves=NAME");
    if (!is_fixed && start->header.count == 0 && !(columns->stated & ~(1u << TAG_FEN)))
        TRY(find_unnamed(layout, start, err));
    if (!is_fixed) TRY(tell_score_from_result(layout, start, err));
    if (column[TAG_FEN] >= 0) {
        settle_positions(layout, start);
    } else { /* No position for them to belong to. */
        column[FIELD_EVAL] = column[FIELD_MATE] = column[FIELD_BEST] = column[FIELD_CLOCK] = -1;
    }
    return layout_settle_labels(layout, start, err);
}

static bool is_counter(TextSpan name) {
    static const char *const parts[] = {"index", "unnamed", "id",  "num",  "no",
                                        "nodes", "depth",   "ply", "move", "count",
                                        "time",  "turn",    "pv"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (span_contains(name, parts[i])) return true;
    return name.length == 0;
}

bool layout_misses_label(const TableLayout *layout, const TableStart *start, int column) {
    const int *columns = layout->columns.column, field = columns_field_at(&layout->columns, column);
    const TextSpan name = row_cell(&start->header, column);
    if (layout->is_puzzle || (field >= 0 && field != FIELD_PUZZLE) ||
        columns_is_ignored(&start->header, &start->options->columns, column))
        return false;
    const Survey survey = survey_column(start, column);
    if (survey.filled == 0) return false;
    if (cell_names_label(name) || (columns[TAG_RESULT] < 0 && most(survey.sure_results, &survey) &&
                                   !most(survey.numbers, &survey)))
        return true;
    if (columns[TAG_FEN] < 0)
        return most(survey.fens, &survey) &&
               !columns_is_named(&start->header, &layout->columns, FIELD_MOVES, "pgn");
    const bool lacks_value = columns[FIELD_EVAL] < 0 && columns[TAG_RESULT] < 0;
    const bool lacks_move = columns[FIELD_MOVES] < 0 && columns[FIELD_BEST] < 0;
    return (lacks_value && most(survey.numbers, &survey) &&
            (start->header.count == 0 || !is_counter(name))) ||
           (lacks_move && all(survey.moves, &survey) && !span_contains(name, "passant") &&
            !span_contains(name, "eco"));
}
