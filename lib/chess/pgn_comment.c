#include "chess/pgn_comment.h"

#include <string.h>

#include "chess/move_text.h"
#include "chess/san_parse.h"

enum { MAX_CLOCK_HOURS = 9 };

void comments_begin(CommentReader *reader, const PgnTags *tags, PgnUnread *unread) {
    reader->unread = unread;
    reader->first_move.text = NULL;
    reader->short_clocks = 0;
    reader->shows_seconds = false;
    game_evals_clear(&reader->evals, tags);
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
        const TextSpan word = span_take_word(&text);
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

static void read_clock(CommentReader *reader, GameRecord *game, TextSpan text) {
    int parts;
    const uint16_t clock_s = pgn_parse_clock(text, &parts);
    record_add_streams(game, STREAM_CLOCKS);
    game->clocks_s[game->plies - 1] = clock_s;
    if (clock_s == CLOCK_UNKNOWN)
        unread_add(reader->unread, UNREAD_CLOCK, span_trim(text), 1);
    else if (parts != 2 || clock_s / 60 > MAX_CLOCK_HOURS || memchr(text.text, '.', text.length))
        reader->shows_seconds = true;
    else if (reader->short_clocks++ == 0)
        reader->first_short_clock = span_trim(text);
}

static bool is_label_name(TextSpan name) {
    return span_contains(name, "eval") || span_contains(name, "score") || span_is(name, "wdl") ||
           span_is(name, "cp") || span_is(name, "mate");
}

/* A command before any move speaks of a lone position, or else of the first. */
static void read_command(CommentReader *reader, GameRecord *game, TextSpan text) {
    const TextSpan name = span_take_word(&text);
    const size_t last = record_positions(game) - 1;
    if (span_is(name, "eval")) {
        game_evals_read_command(&reader->evals, text, game->plies, reader->unread);
    } else if (span_is(name, "clk")) {
        if (game->plies > 0) read_clock(reader, game, text);
    } else if (span_is(name, "evp")) {
        game_evals_read_profile(&reader->evals, text, reader->unread);
    } else if (span_is(name, "hidden")) {
        record_add_streams(game, STREAM_HIDDEN);
        game->hidden[last] = 1;
    } else if (span_is(name, "best")) {
        record_add_streams(game, STREAM_BEST);
        game->best[last] = unresolved_move(span_trim(text));
        if (game->best[last] == MOVE_NONE)
            unread_add(reader->unread, UNREAD_MOVE, span_trim(text), 1);
        if (!reader->first_move.text) reader->first_move = span_trim(text);
    } else if (span_is(name, "visits")) {
        record_add_streams(game, STREAM_VISITS);
        read_visits(text, game->visits[last]);
        if (!reader->first_move.text) reader->first_move = span_trim(text);
    } else if (is_label_name(name)) {
        unread_add(reader->unread, UNREAD_COMMAND, name, 1);
    }
}

/* CCRL starts a comment with the move that the opponent had expected, in round brackets. */
static bool is_expected_move(TextSpan text) {
    SanWord word;
    text = span_trim(text);
    return text.length > 2 && text.text[text.length - 1] == ')' && span_take(&text, '(') &&
           san_read_word(text.text, text.length - 1, &word);
}

/* As in "eval: 0.4" or "depth=9, score=35", which leave their unit and side open. */
static void note_named_score(CommentReader *reader, TextSpan prose) {
    for (TextSpan rest = prose; rest.length > 0;) {
        const TextSpan before = span_take_until(&rest, ":=");
        TextSpan name = {before.text + before.length, 0}, value = span_trim(rest);
        for (; name.length < before.length && is_letter(name.text[-1]); name.length++) name.text--;
        WrittenScore score;
        if (is_label_name(name) && score_take(&value, &score) && !span_take_any(&value, "-:")) {
            unread_add(reader->unread, UNREAD_EVAL, span_trim(prose), 1);
            return;
        }
    }
}

void comments_read(CommentReader *reader, GameRecord *game, TextSpan comment) {
    const size_t taken = game_evals_read_lichess(&reader->evals, comment, game->plies);
    const char *at = comment.text + taken, *end = comment.text + comment.length;
    const char *first_command = taken ? comment.text : end;
    while ((at = memchr(at, '[', (size_t)(end - at))) && ++at < end) {
        if (*at != '%') continue;
        const char *close = memchr(at, ']', (size_t)(end - at));
        if (!close) break;
        first_command = MIN(first_command, at - 1);
        read_command(reader, game, (TextSpan){at + 1, (size_t)(close - at - 1)});
        at = close;
    }
    const TextSpan prose = {comment.text, (size_t)(first_command - comment.text)};
    if (prose.length <= 1) return;
    reader->evals.follows_move |= first_command < end && is_expected_move(prose);
    const size_t evals_before = reader->evals.count;
    game_evals_read_prose(&reader->evals, prose, game->plies);
    if (reader->evals.count == evals_before) note_named_score(reader, prose);
}

static Move resolve(CommentReader *reader, const Board *board, Move unresolved) {
    if (unresolved == MOVE_NONE) return MOVE_NONE;
    char text[MOVE_TEXT_SIZE];
    const Move move = move_from_uci(board, text, move_to_uci(unresolved, true, text));
    if (move == MOVE_NONE) unread_add(reader->unread, UNREAD_MOVE, reader->first_move, 1);
    return move;
}

static void resolve_visits(CommentReader *reader, const Board *board,
                           Visit visits[SAMPLE_MAX_VISITS]) {
    Visit sorted[SAMPLE_MAX_VISITS] = {0};
    for (int i = 0; i < SAMPLE_MAX_VISITS && visits[i].count > 0; i++) {
        const Visit visit = {resolve(reader, board, visits[i].move), visits[i].count};
        if (visit.move != MOVE_NONE) visits_insert(sorted, visit);
    }
    memcpy(visits, sorted, sizeof sorted);
}

/* Comments name their moves without a board. */
static void resolve_moves(CommentReader *reader, GameRecord *game) {
    Board board;
    packed_to_board(&game->start, &board);
    for (size_t i = 0; i < record_positions(game); i++) {
        if (game->streams & STREAM_BEST) game->best[i] = resolve(reader, &board, game->best[i]);
        if (game->streams & STREAM_VISITS) resolve_visits(reader, &board, game->visits[i]);
        if (i < game->plies) board_make(&board, game->moves[i]);
    }
}

/* Every clock has two parts, and was read as minutes and seconds. The base time tells if so. */
static void settle_short_clocks(CommentReader *reader, GameRecord *game) {
    const long base_s = game->info.base_s, slack_s = 2 * game->info.increment_s + 60;
    const long first_s = pgn_parse_clock(reader->first_short_clock, NULL);
    const bool are_seconds = first_s <= base_s + slack_s && 4 * first_s >= base_s;
    const bool are_minutes = 60 * first_s <= base_s + slack_s && 240 * first_s >= base_s;
    const bool is_clear = base_s != TIME_UNKNOWN && are_seconds != are_minutes;
    if (!is_clear)
        unread_add(reader->unread, UNREAD_CLOCK, reader->first_short_clock, reader->short_clocks);
    for (size_t i = 0; i < game->plies && !(is_clear && are_seconds); i++)
        if (game->clocks_s[i] != CLOCK_UNKNOWN)
            game->clocks_s[i] = is_clear ? (uint16_t)(60 * game->clocks_s[i]) : CLOCK_UNKNOWN;
}

void comments_end(CommentReader *reader, GameRecord *game) {
    game_evals_store(&reader->evals, reader->stated, game, reader->unread);
    if (game->streams & (STREAM_BEST | STREAM_VISITS)) resolve_moves(reader, game);
    if (reader->short_clocks > 0 && !reader->shows_seconds) settle_short_clocks(reader, game);
}
