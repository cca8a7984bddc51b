/* EPD, and lines of FEN with a result after them. */
#include "chess/epd.h"

#include <string.h>

#include "chess/movegen.h"
#include "chess/san_parse.h"
#include "pgn2bin/formats/cells.h"
#include "pgn2bin/formats/rows.h"
#include "pgn2bin/formats/sniff.h"

static bool recognises(TextSpan start) { return sniff_content(start) == CONTENT_EPD; }

static void set_eval(GameRecord *game, WhiteEval movers) {
    record_add_streams(game, STREAM_EVALS);
    game->evals[0] = eval_seen_by((Color)game->start.side, movers);
}

static void set_best(GameRecord *game, Move move) {
    record_add_streams(game, STREAM_BEST);
    game->best[0] = move;
}

static bool read_score(TextSpan text, bool is_mate, GameRecord *game) {
    WrittenScore score;
    if (!score_take(&text, &score) || text.length > 0 || score.thousandths % 1000 != 0)
        return false;
    score.is_mate |= is_mate;
    const long whole = (score.is_negative ? -score.thousandths : score.thousandths) / 1000;
    /* The standard's mark of an illegal position. */
    if (whole < -EPD_MATE) return false;
    const bool has_mate = game->streams & STREAM_EVALS && eval_is_mate(game->evals[0]);
    if (is_mate || !has_mate)
        set_eval(game, score.is_mate ? score_to_eval(score, 1, WHITE)
                                     : eval_from_engine(whole, EPD_MATE, 100));
    return true;
}

/* As in PGN, or White's points with a decimal point. */
static bool read_result(TextSpan text, GameRecord *game) {
    const ResultCell cell = cell_read_result(text);
    const bool is_points = cell.is_number && cell.has_point && cell.halves >= 0 && cell.halves <= 2;
    const Outcome outcome = is_points                      ? outcome_of_points(cell.halves)
                            : span_starts_with_digit(text) ? cell.outcome
                                                           : OUTCOME_UNKNOWN;
    if (outcome != OUTCOME_UNKNOWN) game->info.outcome = outcome;
    return outcome != OUTCOME_UNKNOWN || span_is(text, "*");
}

static bool is_number(TextSpan text) {
    WrittenScore score;
    return score_take(&text, &score) && text.length == 0;
}

/* False for what looks like a label and is not read. */
static bool read_operation(const Epd *epd, TextSpan opcode, TextSpan operand, GameRecord *game) {
    if (span_is(opcode, "ce") || span_is(opcode, "dm"))
        return read_score(operand, span_is(opcode, "dm"), game);
    if (span_is(opcode, "id")) game_id_set(&game->id, operand.text, operand.length);
    if (span_is(opcode, "pv") && epd->best_count == 0) {
        Move move;
        const TextSpan first = span_take_word(&operand);
        if (san_parse(&epd->board, first.text, first.length, &move, NULL) != OK) return false;
        set_best(game, move);
    }
    if (opcode.length == 2 && opcode.text[0] == 'c' && is_digit(opcode.text[1]))
        return (opcode.text[1] == '9' || !is_number(operand)) &&
               (read_result(operand, game) || opcode.text[1] != '9');
    if (span_is(opcode, "result") || span_is(opcode, "wdl")) return read_result(operand, game);
    /* No opcode at all: "[1.0]" or "1-0". */
    if (!is_letter(opcode.text[0]) && operand.length == 0 && read_result(cell_unwrap(opcode), game))
        return true;
    return is_letter(opcode.text[0]) && !span_is(opcode, "am") && !span_is(opcode, "sm") &&
           !span_is(opcode, "pm") && !cell_names_label(opcode);
}

static Status read_line(InputBatch *batch, const TextRow *row, GameRecord *game, Error *err) {
    Epd epd;
    Board board;
    bool chess960;
    TRY(epd_parse(row->cells, &epd, err));
    /* Only the line itself shows whether rook files were named, and so whether it is Chess960. */
    TRY(pgn_parse_start((TextSpan){row->cells, (size_t)(epd.operations - row->cells)},
                        VARIANT_UNSTATED, &board, &chess960, err));
    epd.board.castling = board.castling;
    packed_from_board(&game->start, &epd.board);
    game->start.chess960 = chess960;
    if (epd.best_count > 0 && !move_is_legal(&epd.board, epd.best[0]))
        return error_set(err, ERR_FORMAT, "bm: the position cannot castle");
    if (epd.best_count > 0) set_best(game, epd.best[0]);
    TextSpan opcode, operand;
    for (const char *at = epd.operations; epd_next_operation(&at, &opcode, &operand);)
        if (!read_operation(&epd, opcode, operand, game))
            batch_add_unread(batch, row->line, UNREAD_OPCODE,
                             is_letter(opcode.text[0]) ? opcode : span_of(epd.operations), 1);
    return OK;
}

static Status parse(InputBatch *batch, ParseThread *worker, Error *err) {
    (void)err;
    return rows_parse_lines(batch, worker, read_line);
}

const InputFormat format_epd = {.recognises = recognises, .take = rows_take_lines, .parse = parse};
