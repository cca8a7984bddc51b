#include "pgn2bin/formats/row.h"

#include <math.h>
#include <string.h>

#include "base/csv.h"
#include "chess/fen.h"
#include "chess/san_parse.h"
#include "chess/time_control.h"
#include "pgn2bin/formats/cells.h"
#include "pgn2bin/formats/movetext.h"

void row_split(const TextRow *row, const TableLayout *layout, RowFields *fields) {
    const char *starts[CSV_MAX_COLUMNS + 1] = {row->cells};
    for (size_t i = 0; i < row->count; i++) starts[i + 1] = starts[i] + strlen(starts[i]) + 1;
    fields->line = row->line;
    for (int field = 0; field < FIELD_COUNT; field++) {
        const int column = layout->columns.column[field];
        const bool is_there = column >= 0 && column < (int)row->count;
        fields->field[field] =
            is_there ? (TextSpan){starts[column], (size_t)(starts[column + 1] - starts[column] - 1)}
                     : (TextSpan){"", 0};
    }
}

/* Copies the moves with the padding that the scanner needs, and without the marks of a list as
 * Python or JSON writes one. */
static PgnCursor open_moves(TextSpan cell, Buffer *text) {
    static const char padding[PGN_PADDING];
    const size_t length = is_letter(cell.text[0]) && cell_is_missing(cell) ? 0 : cell.length;
    buffer_truncate(text, 0);
    buffer_append(text, cell.text, length);
    buffer_append(text, padding, sizeof padding);
    if (text->failed) return pgn_cursor(padding, 0);
    const bool is_list =
        cell.text[0] == '[' && cell.text[cell.length - 1] == ']' && !pgn_is_tag_start(text->data);
    for (char *c = text->data; is_list && (c = strpbrk(c, "[]'\","));) *c = ' ';
    return pgn_cursor(text->data, length);
}

static void read_info(const RowFields *row, PgnTags *tags, PgnCursor *cursor, GameInfo *info) {
    if (!pgn_is_tag_start(cursor->at) || !pgn_next_game(cursor, tags)) *tags = (PgnTags){0};
    for (int tag = 0; tag < TAG_COUNT; tag++)
        if (!tags->value[tag].text) tags->value[tag] = row->field[tag];
    cursor->ends_in_zeros = span_is(tags->value[TAG_RESULT], "0-0");
    *info = pgn_game_info(tags);
    time_control_settle(tags, pgn_text_left(cursor), info);
    if (info->speed == SPEED_UNKNOWN) time_control_parse(row->field[FIELD_MINUTES], 60, info);
    for (Speed speed = SPEED_ULTRABULLET; speed < SPEED_COUNT && info->speed == SPEED_UNKNOWN;
         speed++)
        if (span_is(row->field[FIELD_SPEED], speed_name(speed))) info->speed = speed;
}

static Color side_in(TextSpan fen) {
    span_take_word(&fen);
    return span_is(span_take_word(&fen), "b") ? BLACK : WHITE;
}

/* Takes a number or a missing value out of the tags, where it would be reported as not read. */
static Status read_result(const TableLayout *layout, PgnTags *tags, GameInfo *info, Error *err) {
    TextSpan *text = &tags->value[TAG_RESULT];
    if (info->outcome != OUTCOME_UNKNOWN) return OK;
    if (cell_is_missing(*text)) text->length = 0;
    const ResultCell cell = cell_read_result(*text);
    if (!cell.is_number || cell.halves > 2 || (!layout->zero && cell.halves == 1)) return OK;
    if (layout->zero ? cell.halves == (layout->zero == ZERO_IS_DRAW ? 1 : -2) : cell.halves == 0)
        return error_set(err, ERR_FORMAT,
                         "the result %s does not fit how the rows before it were read; "
                         "give --result-zero loss or --result-zero draw",
                         text->text);
    const int halves = layout->zero == ZERO_IS_LOSS ? cell.halves : cell.halves / 2 + 1;
    const bool is_blacks =
        layout->result_side == SIDE_MOVER && side_in(tags->value[TAG_FEN]) == BLACK;
    info->outcome = outcome_of_points(is_blacks ? 2 - halves : halves);
    return OK;
}

/* ERR_FORMAT costs the row, and ERR_UNSUPPORTED the run. */
static Status read_number(TextSpan text, const TableLayout *layout, const ParseThread *worker,
                          Color mated, WhiteEval *eval, Error *err) {
    const NumberCell cell = cell_read_number(text);
    double cp = layout->unit == UNIT_PAWNS ? 100 * cell.value : cell.value;
    if (cell.kind == NUMBER_TWO_WAYS && layout->unit == UNIT_CP &&
        (strchr(text.text, ',') || !layout->has_decimals))
        cp *= 1000;
    const bool is_fraction =
        layout->unit == UNIT_CP && !layout->unit_is_stated && fabs(cp) < 20 && cp != floor(cp);
    if (is_fraction && layout->unit_is_assumed)
        return error_set(err, ERR_UNSUPPORTED,
                         "the eval %s suggests pawns, but the rows before it were read as "
                         "centipawns; give --eval-unit cp or --eval-unit pawns",
                         text.text);
    if (cell.kind == NUMBER_NONE || is_fraction)
        return error_set(err, ERR_FORMAT,
                         "the evaluation \"%.24s\" is neither %s nor a mate such as #+3", text.text,
                         layout->unit == UNIT_PAWNS ? "pawns" : "whole centipawns");
    const long rounded = lround(CLAMP(cp, -1e6, 1e6));
    *eval = cell.kind == NUMBER_MATE ? score_to_eval(cell.mate, 1, mated)
            : layout->has_engine_scores
                ? eval_from_engine(rounded, STOCKFISH_MATE, (int)worker->options->pawn_value)
                : eval_from_cp(rounded);
    return OK;
}

static Status read_eval(const RowFields *row, const TableLayout *layout, ParseThread *worker,
                        Error *err) {
    GameRecord *game = worker->row;
    const TextSpan text = row->field[FIELD_EVAL], mate_text = row->field[FIELD_MATE];
    const Color mover = (Color)game->start.side,
                viewer = layout->eval_side == SIDE_MOVER ? mover : WHITE;
    const bool has_eval = !cell_is_missing(text);
    WhiteEval eval = EVAL_NONE;
    if (layout->has_engine_scores && cell_read_number(text).value == STOCKFISH_NO_SCORE) {
        record_add_streams(game, STREAM_HIDDEN);
        game->hidden[0] = 1;
        return OK;
    }
    const NumberCell mate =
        cell_is_missing(mate_text) ? (NumberCell){NUMBER_NONE} : cell_read_number(mate_text);
    if (!cell_is_missing(mate_text) &&
        (mate.kind == NUMBER_NONE || mate.value != floor(mate.value)))
        return error_set(err, ERR_FORMAT, "the mate \"%.24s\" is not a number of moves",
                         mate_text.text);
    if (mate.kind != NUMBER_NONE && (mate.value != 0 || !has_eval)) {
        const Color winner = mate.value > 0   ? WHITE
                             : mate.value < 0 ? BLACK
                                              : color_other((Color)(mover ^ viewer));
        eval = eval_from_mate(winner, (unsigned long)MIN(fabs(mate.value), EVAL_MAX_MATE_MOVES));
    } else if (has_eval) {
        TRY(read_number(text, layout, worker, (Color)(mover ^ viewer), &eval, err));
    }
    if (eval == EVAL_NONE) return OK;
    record_add_streams(game, STREAM_EVALS);
    game->evals[0] = eval_seen_by(viewer, eval);
    return OK;
}

static Status read_best(const RowFields *row, const TableLayout *layout, GameRecord *game,
                        Error *err) {
    TextSpan line = row->field[FIELD_BEST];
    if (layout->is_puzzle) { /* The opponent moves first. */
        record_add_streams(game, STREAM_BEST);
        for (size_t i = 1; i < game->plies; i += 2) game->best[i] = game->moves[i];
    }
    if (cell_is_missing(line) || span_is(line, "(none)") || span_is(line, "0000")) return OK;
    while (span_take_any(&line, "['\" ")) continue;
    const TextSpan best = span_take_until(&line, " ',\"]");
    Board board;
    packed_to_board(&game->start, &board);
    record_add_streams(game, STREAM_BEST);
    return error_prefix(err, san_parse(&board, best.text, best.length, &game->best[0], err),
                        "best move");
}

static void read_clock(TextSpan text, GameRecord *game, PgnUnread *unread) {
    if (game->plies == 0 || cell_is_missing(text)) return;
    int parts;
    record_add_streams(game, STREAM_CLOCKS);
    game->clocks_s[0] = pgn_parse_clock(text, &parts);
    if (parts == 2)
        game->clocks_s[0] = CLOCK_UNKNOWN; /* Minutes and seconds, or hours and minutes. */
    if (game->clocks_s[0] == CLOCK_UNKNOWN) unread_add(unread, UNREAD_CLOCK, text, 1);
}

static void check_ratings(const RowFields *row, RowResult *result) {
    for (Color color = WHITE; color <= BLACK; color++) {
        const TextSpan text = row->field[TAG_WHITE_ELO + color];
        if (result->info.elo[color] == ELO_UNKNOWN && !cell_is_missing(text) &&
            strspn(text.text, "0.") < text.length)
            unread_add(&result->verdict.unread, UNREAD_RATING, text, 1);
    }
}

static Status add_labels(const RowFields *row, const TableLayout *layout, ParseThread *worker,
                         RowResult *result, Error *err) {
    read_clock(row->field[FIELD_CLOCK], worker->row, &result->verdict.unread);
    check_ratings(row, result);
    TRY(read_eval(row, layout, worker, err));
    return read_best(row, layout, worker->row, err);
}

static bool needs_chess960(TextSpan fen) {
    Board board;
    return fen_parse_span(fen.text, fen.length, &board, NULL, NULL) == OK &&
           board_needs_chess960(&board);
}

Status row_read(const RowFields *fields, const TableLayout *layout, ParseThread *worker,
                RowResult *result, Error *err) {
    PgnTags tags;
    PgnCursor cursor = open_moves(fields->field[FIELD_MOVES], &worker->text);
    Error *cause = &result->verdict.cause;
    read_info(fields, &tags, &cursor, &result->info);
    TRY(read_result(layout, &tags, &result->info, err));
    const bool has_fen = fields->field[TAG_FEN].length > 1;
    if (layout->has_engine_scores && span_is(fields->field[FIELD_MOVES], "0000"))
        cursor.end = cursor.at;
    if (layout->keeps_castling && tags.value[TAG_VARIANT].length == 0 &&
        needs_chess960(tags.value[TAG_FEN]))
        tags.value[TAG_VARIANT] = span_of("chess960");
    /* Rows of positions may yet join into a game, which is then judged as one. */
    result->judgement = (Judgement){
        .fate = has_fen ? FATE_KEPT : (uint8_t)filter_info(worker->filter, &result->info)};
    if (result->judgement.fate != FATE_KEPT) return OK;
    result->judgement = movetext_read(worker, &cursor, &tags, &result->info,
                                      has_fen && !layout->is_puzzle, worker->row, &result->verdict);
    if (result->judgement.fate != FATE_KEPT) return OK;
    const Status status = pgn_next_game(&cursor, &tags)
                              ? error_set(cause, ERR_FORMAT, "the cell holds more than one game")
                              : add_labels(fields, layout, worker, result, cause);
    if (status == ERR_UNSUPPORTED) return error_set(err, ERR_FORMAT, "%s", cause->message);
    if (status != OK) result->judgement.fate = FATE_BAD_ROW;
    return OK;
}
