#include "chess/pgn_moves.h"

#include <stdlib.h>

#include "base/memory.h"
#include "chess/movegen.h"
#include "chess/pgn_comment.h"
#include "chess/pgn_fast.h"

enum { MAX_QUOTED = 24 };

struct PgnParser {
    WordCache cache;
    Board board;
};

PgnParser *pgn_parser_create(void) {
    PgnParser *parser = memory_aligned(1, sizeof *parser);
    if (!parser) return NULL;
    word_cache_init(&parser->cache);
    return parser;
}

/* A short copy that is safe to show on a terminal. */
static const char *quote(TextSpan text, char copy[MAX_QUOTED + 1]) {
    size_t i = 0;
    for (; i < text.length && i < MAX_QUOTED; i++)
        copy[i] = text.text[i] >= ' ' && text.text[i] < 0x7f ? text.text[i] : '?';
    copy[i] = '\0';
    return copy;
}

static Status blame(PgnVerdict *verdict, PgnFault fault, const char *where, Status status) {
    verdict->fault = fault;
    verdict->where = where;
    return status;
}

static Status refuse_word(const Board *board, TextSpan word, PgnFault fault, PgnVerdict *verdict) {
    const char *what = fault == PGN_ILLEGAL_MOVE     ? "illegal move"
                       : fault == PGN_AMBIGUOUS_MOVE ? "ambiguous move"
                       : fault == PGN_NULL_MOVE      ? "null move"
                                                     : "text that is not a move at";
    char copy[MAX_QUOTED + 1];
    return blame(verdict, fault, word.text,
                 error_set(&verdict->cause, ERR_FORMAT, "%s %u%s %s", what, board->fullmove_number,
                           board->side == WHITE ? "." : "...", quote(word, copy)));
}

static Status play_word(PgnParser *parser, TextSpan text, GameRecord *game, PgnVerdict *verdict) {
    Board *board = &parser->board;
    SanWord word;
    Move move;
    if (!san_read_word(text.text, text.length, &word))
        return refuse_word(board, text, PGN_BAD_TEXT, verdict);
    if (word.form == SAN_NULL_MOVE) return refuse_word(board, text, PGN_NULL_MOVE, verdict);
    const SanFit fit = san_resolve(board, &word, &move);
    if (fit != SAN_FITS)
        return refuse_word(board, text, fit == SAN_ILLEGAL ? PGN_ILLEGAL_MOVE : PGN_AMBIGUOUS_MOVE,
                           verdict);
    if (!record_push(game, move))
        return blame(verdict, PGN_TOO_LARGE, text.text,
                     error_set(&verdict->cause, ERR_FORMAT,
                               "the game is over the limit of %d plies", RECORD_MAX_PLIES));
    word_cache_add(&parser->cache, text, &word);
    board_make(board, move);
    return OK;
}

static Status set_up(PgnParser *parser, const PgnTags *tags, GameRecord *game,
                     PgnVerdict *verdict) {
    const TextSpan name = tags->value[TAG_VARIANT], fen = span_trim(tags->value[TAG_FEN]);
    const Variant variant = pgn_parse_variant(name);
    char copy[MAX_QUOTED + 1];
    if (variant == VARIANT_OTHER)
        return blame(verdict, PGN_OTHER_VARIANT, name.text,
                     error_set(&verdict->cause, ERR_FORMAT, "the variant \"%s\" is not supported",
                               quote(name, copy)));
    bool chess960 = variant == VARIANT_CHESS960;
    board_start(&parser->board);
    if (fen.length > 1) { /* Exports with no position to give write "", "?" or "-". */
        const Status status =
            pgn_parse_start(fen, variant, &parser->board, &chess960, &verdict->cause);
        if (status != OK) return blame(verdict, PGN_BAD_FEN, fen.text, status);
        packed_from_board(&game->start, &parser->board);
    }
    game->start.chess960 = chess960;
    return OK;
}

static Status play_main_line(PgnParser *parser, PgnCursor *cursor, GameRecord *game,
                             PgnVerdict *verdict) {
    while (!cursor->finished) {
        if (cursor->depth == 0) pgn_fast_moves(&parser->cache, cursor, &parser->board, game);
        const PgnToken token = pgn_next_token(cursor);
        if (cursor->depth > 0) continue;
        if (token.kind == TOKEN_WORD) TRY(play_word(parser, token.text, game, verdict));
        if (token.kind == TOKEN_COMMENT)
            pgn_apply_comment(game, token.text, board_side(&parser->board));
        if (token.kind == TOKEN_END && game->info.outcome == OUTCOME_UNKNOWN)
            game->info.outcome = pgn_parse_outcome(token.text);
    }
    return OK;
}

static Status check_shape(const PgnCursor *cursor, PgnVerdict *verdict) {
    Error *err = &verdict->cause;
    if (cursor->at - cursor->game > PGN_MAX_GAME_BYTES)
        return blame(verdict, PGN_TOO_LARGE, cursor->game,
                     error_set(err, ERR_FORMAT, "the game is over the limit of 1 MiB of text"));
    if (cursor->too_deep)
        return blame(verdict, PGN_TOO_LARGE, cursor->game,
                     error_set(err, ERR_FORMAT, "variations are nested over the limit of %d deep",
                               PGN_MAX_NESTING));
    if (verdict->fault == PGN_SOUND && (cursor->open_comment || cursor->depth > 0))
        return blame(verdict, PGN_UNCLOSED, cursor->game,
                     error_set(err, ERR_FORMAT, "a %s in this game is never closed",
                               cursor->open_comment ? "comment" : "variation"));
    return OK;
}

static void correct_result(const Board *board, GameRecord *game, PgnVerdict *verdict) {
    if (game->info.outcome == OUTCOME_UNKNOWN || movegen_has_move(board)) return;
    const Outcome loss = board->side == WHITE ? OUTCOME_BLACK_WINS : OUTCOME_WHITE_WINS;
    const Outcome actual = board_in_check(board) ? loss : OUTCOME_DRAW;
    verdict->result_corrected = game->info.outcome != actual;
    game->info.outcome = actual;
}

void pgn_parse_game(PgnParser *parser, PgnCursor *cursor, const PgnTags *tags, const GameInfo *info,
                    GameRecord *game, PgnVerdict *verdict) {
    verdict->fault = PGN_SOUND;
    verdict->result_corrected = false;
    record_clear(game);
    game->info = *info;
    pgn_game_id(tags, &game->id);
    Status status = set_up(parser, tags, game, verdict);
    if (status == OK) status = play_main_line(parser, cursor, game, verdict);
    pgn_skip_game(cursor);
    if (check_shape(cursor, verdict) != OK || status != OK) return;
    correct_result(&parser->board, game, verdict);
    pgn_resolve_comment_moves(game);
}
