#include "chess/pgn_moves.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "chess/movegen.h"
#include "chess/pgn_comment.h"
#include "chess/pgn_fast.h"

enum { MAX_WORD_BYTES = 24 };

struct PgnParser {
    WordCache cache;
    Board board;
    bool is_translating;
    CommentReader comments;
};

PgnParser *pgn_parser_create(void) {
    PgnParser *parser = memory_aligned(1, sizeof *parser);
    if (!parser) return NULL;
    word_cache_init(&parser->cache);
    return parser;
}

void pgn_parser_set_conventions(PgnParser *parser, EvalConventions stated) {
    parser->comments.stated = stated;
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
    char copy[SPAN_QUOTE_SIZE];
    return blame(verdict, fault, word.text,
                 error_set(&verdict->cause, ERR_FORMAT, "%s %u%s %s", what, board->fullmove_number,
                           board->side == WHITE ? "." : "...", span_quote(word, copy)));
}

/* The piece letters of German, Dutch, the Nordic and the Romance languages and Polish never
 * disagree with each other, so one table serves. They lack N and Q, and their R is a king. */
static bool read_foreign_word(TextSpan text, SanWord *word) {
    static const char foreign[] = "RDHTWLAFGSCPNQ", english[] = "KQQRRBBBBNNNZZ";
    char copy[MAX_WORD_BYTES];
    for (size_t i = 0; i < MIN(text.length, sizeof copy); i++) {
        const char *letter = memchr(foreign, text.text[i], sizeof foreign - 1);
        copy[i] = letter ? english[letter - foreign] : text.text[i];
    }
    return text.length <= sizeof copy && san_read_word(copy, text.length, word);
}

static Status play_word(PgnParser *parser, TextSpan text, GameRecord *game, PgnVerdict *verdict) {
    Board *board = &parser->board;
    SanWord word;
    Move move;
    if (parser->is_translating ? !read_foreign_word(text, &word)
                               : !san_read_word(text.text, text.length, &word))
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
    if (!parser->is_translating) word_cache_add(&parser->cache, text, &word);
    board_make(board, move);
    return OK;
}

static Status set_up(PgnParser *parser, const PgnTags *tags, GameRecord *game,
                     PgnVerdict *verdict) {
    const TextSpan name = tags->value[TAG_VARIANT], fen = span_trim(tags->value[TAG_FEN]);
    const Variant variant = pgn_parse_variant(name);
    char copy[SPAN_QUOTE_SIZE];
    if (variant == VARIANT_OTHER)
        return blame(verdict, PGN_OTHER_VARIANT, name.text,
                     error_set(&verdict->cause, ERR_FORMAT, "the variant \"%s\" is not supported",
                               span_quote(name, copy)));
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
        if (cursor->depth == 0 && !parser->is_translating)
            pgn_fast_moves(&parser->cache, cursor, &parser->board, game);
        const PgnToken token = pgn_next_token(cursor);
        if (cursor->depth > 0) continue;
        if (token.kind == TOKEN_WORD) TRY(play_word(parser, token.text, game, verdict));
        if (token.kind == TOKEN_COMMENT) comments_read(&parser->comments, game, token.text);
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
    if (movegen_has_move(board)) return;
    const Outcome loss = board->side == WHITE ? OUTCOME_BLACK_WINS : OUTCOME_WHITE_WINS;
    const Outcome actual = board_in_check(board) ? loss : OUTCOME_DRAW;
    verdict->ends_on_board = true;
    verdict->result_corrected = game->info.outcome != actual;
    game->info.outcome = actual;
}

static Status replay(PgnParser *parser, PgnCursor *cursor, const PgnTags *tags,
                     const GameInfo *info, GameRecord *game, PgnVerdict *verdict) {
    verdict->fault = PGN_SOUND;
    verdict->result_corrected = verdict->ends_on_board = false;
    verdict->unread.kinds = 0;
    record_clear(game);
    game->info = *info;
    pgn_game_id(tags, &game->id);
    comments_begin(&parser->comments, tags, &verdict->unread);
    TRY(set_up(parser, tags, game, verdict));
    return play_main_line(parser, cursor, game, verdict);
}

/* Leaves the cursor and the verdict as they are unless every move then fits. */
static Status replay_translated(PgnParser *parser, PgnCursor start, PgnCursor *cursor,
                                const PgnTags *tags, const GameInfo *info, GameRecord *game,
                                PgnVerdict *verdict) {
    const PgnVerdict in_english = *verdict;
    parser->is_translating = true;
    const Status status = replay(parser, &start, tags, info, game, verdict);
    parser->is_translating = false;
    if (status == OK)
        *cursor = start;
    else
        *verdict = in_english;
    return status;
}

void pgn_parse_game(PgnParser *parser, PgnCursor *cursor, const PgnTags *tags, const GameInfo *info,
                    GameRecord *game, PgnVerdict *verdict) {
    const PgnCursor start = *cursor;
    Status status = replay(parser, cursor, tags, info, game, verdict);
    if (verdict->fault == PGN_BAD_TEXT)
        status = replay_translated(parser, start, cursor, tags, info, game, verdict);
    pgn_skip_game(cursor);
    if (check_shape(cursor, verdict) != OK || status != OK) return;
    if (game->info.outcome != OUTCOME_UNKNOWN || cursor->ends_in_zeros)
        correct_result(&parser->board, game, verdict);
    if (game->info.outcome == OUTCOME_UNKNOWN && !pgn_is_no_outcome(tags->value[TAG_RESULT]))
        unread_add(&verdict->unread, UNREAD_RESULT, tags->value[TAG_RESULT], 1);
    comments_end(&parser->comments, game);
}
