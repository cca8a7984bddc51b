#include "chess/pgn_comment.h"

#include <string.h>

#include "chess/move_text.h"

static TextSpan take_word(TextSpan *text) {
    *text = span_trim(*text);
    TextSpan word = {text->text, 0};
    while (word.length < text->length && (unsigned char)word.text[word.length] > ' ') word.length++;
    *text = (TextSpan){text->text + word.length, text->length - word.length};
    return word;
}

/* The squares and promotion of a UCI move, with no regard to castling or en passant. */
static Move unresolved_move(TextSpan word) {
    if (word.length != 4 && word.length != 5) return MOVE_NONE;
    const Square from = square_parse(word.text), to = square_parse(word.text + 2);
    if (from == NO_SQUARE || to == NO_SQUARE) return MOVE_NONE;
    if (word.length == 4) return move_make(from, to);
    for (PieceType type = KNIGHT; type <= QUEEN; type++)
        if (word.text[4] == piece_letter(piece_make(BLACK, type)))
            return move_make_promotion(from, to, type);
    return MOVE_NONE;
}

/* "e2e4:120 d2d4:33" */
static void read_visits(TextSpan text, Visit visits[SAMPLE_MAX_VISITS]) {
    memset(visits, 0, SAMPLE_MAX_VISITS * sizeof *visits);
    for (int kept = 0; kept < SAMPLE_MAX_VISITS && text.length > 0;) {
        const TextSpan word = take_word(&text);
        const char *colon = memchr(word.text, ':', word.length);
        if (!colon) continue;
        unsigned count = 0;
        for (const char *c = colon + 1; c < word.text + word.length && *c >= '0' && *c <= '9'; c++)
            count = count < UINT16_MAX ? count * 10 + (unsigned)(*c - '0') : count;
        const Move move = unresolved_move((TextSpan){word.text, (size_t)(colon - word.text)});
        if (move != MOVE_NONE && count > 0)
            visits[kept++] = (Visit){move, count < UINT16_MAX ? (uint16_t)count : UINT16_MAX};
    }
}

static void apply_command(GameRecord *game, TextSpan text, Color side) {
    const TextSpan name = take_word(&text);
    if (span_is(name, "eval")) {
        const WhiteEval eval = pgn_parse_eval(text, 100, side);
        if (eval == EVAL_NONE) return;
        record_add_streams(game, STREAM_EVALS);
        game->evals[game->plies] = eval;
    }
    if (game->plies == 0) return;
    const size_t last = game->plies - 1;
    if (span_is(name, "clk")) {
        record_add_streams(game, STREAM_CLOCKS);
        game->clocks_s[last] = pgn_parse_clock(text);
    } else if (span_is(name, "best")) {
        record_add_streams(game, STREAM_BEST);
        game->best[last] = unresolved_move(span_trim(text));
    } else if (span_is(name, "visits")) {
        record_add_streams(game, STREAM_VISITS);
        read_visits(text, game->visits[last]);
    }
}

void pgn_apply_comment(GameRecord *game, TextSpan comment, Color side) {
    const char *at = comment.text, *end = at + comment.length;
    while ((at = memchr(at, '[', (size_t)(end - at))) && ++at < end) {
        if (*at != '%') continue;
        const char *close = memchr(at, ']', (size_t)(end - at));
        if (!close) return;
        apply_command(game, (TextSpan){at + 1, (size_t)(close - at - 1)}, side);
        at = close;
    }
}

static Move resolve(const Board *board, Move unresolved) {
    char text[MOVE_TEXT_SIZE];
    return move_from_uci(board, text, move_to_uci(unresolved, true, text));
}

static void resolve_visits(const Board *board, Visit visits[SAMPLE_MAX_VISITS]) {
    Visit sorted[SAMPLE_MAX_VISITS] = {0};
    for (int i = 0, kept = 0; i < SAMPLE_MAX_VISITS && visits[i].count > 0; i++) {
        const Visit visit = {resolve(board, visits[i].move), visits[i].count};
        if (visit.move == MOVE_NONE) continue;
        int place = kept++;
        for (; place > 0 && sorted[place - 1].count < visit.count; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = visit;
    }
    memcpy(visits, sorted, sizeof sorted);
}

void pgn_resolve_comment_moves(GameRecord *game) {
    if (!(game->streams & (STREAM_BEST | STREAM_VISITS))) return;
    Board board;
    packed_to_board(&game->start, &board);
    for (size_t i = 0; i < game->plies; i++) {
        if (game->streams & STREAM_BEST) game->best[i] = resolve(&board, game->best[i]);
        if (game->streams & STREAM_VISITS) resolve_visits(&board, game->visits[i]);
        board_make(&board, game->moves[i]);
    }
}
