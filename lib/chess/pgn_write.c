#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/ascii.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/pgn.h"

enum { LINE_WIDTH = 79 };

typedef struct {
    Buffer *out;
    const PgnTag *tags;
    size_t tag_count;
    size_t column;
} Writer;

static void write_tag(Buffer *out, const char *name, const char *value) {
    buffer_putc(out, '[');
    for (const char *c = name; *c; c++) {
        const char stand_in = c > name ? '_' : 'X';
        buffer_putc(out, is_letter(*c) || (c > name && is_digit(*c)) ? *c : stand_in);
    }
    buffer_puts(out, " \"");
    for (const char *c = value; *c; c++) {
        if (*c == '"' || *c == '\\') buffer_putc(out, '\\');
        buffer_putc(out, (unsigned char)*c < ' ' || *c == 0x7f ? ' ' : *c);
    }
    buffer_puts(out, "\"]\n");
}

static const char *given_tag(const Writer *writer, const char *name) {
    for (size_t i = 0; i < writer->tag_count; i++)
        if (strcmp(writer->tags[i].name, name) == 0) return writer->tags[i].value;
    return NULL;
}

static void write_unless_given(const Writer *writer, const char *name, const char *value) {
    if (!given_tag(writer, name)) write_tag(writer->out, name, value);
}

static void write_date(uint32_t date, char text[16]) {
    snprintf(text, 16, "%04u.%02u.%02u", date / 10000 % 10000, date / 100 % 100, date % 100);
    if (date < 10000) memset(text, '?', 4);
    if (date / 100 % 100 == 0) memset(text + 5, '?', 2);
    if (date % 100 == 0) memset(text + 8, '?', 2);
}

static void write_tags(const Writer *writer, const GameRecord *game, const Board *start) {
    const GameInfo *info = &game->info;
    char text[FEN_SIZE];
    write_date(info->date, text);
    /* A game may have a speed and no TimeControl, or one that could be taken for minutes. */
    char event[32] = "?";
    const char *speed = speed_name(info->speed);
    if (info->speed != SPEED_UNKNOWN)
        snprintf(event, sizeof event, "%c%s game", toupper(speed[0]), speed + 1);
    char names[COLOR_COUNT][PLAYER_TEXT_SIZE];
    for (Color color = WHITE; color <= BLACK; color++)
        player_hash_to_text(info->players[color], names[color]);
    const PgnTag roster[] = {{"Event", event},
                             {"Site", "?"},
                             {"Date", text},
                             {"Round", "?"},
                             {"White", names[WHITE]},
                             {"Black", names[BLACK]},
                             {"Result", outcome_text(info->outcome)}};
    for (size_t i = 0; i < COUNT_OF(roster); i++) {
        const char *given = given_tag(writer, roster[i].name);
        write_tag(writer->out, roster[i].name, given ? given : roster[i].value);
    }
    for (size_t i = 0; i < writer->tag_count; i++) {
        bool is_written = false;
        for (size_t j = 0; j < COUNT_OF(roster); j++)
            is_written |= strcmp(writer->tags[i].name, roster[j].name) == 0;
        if (!is_written) write_tag(writer->out, writer->tags[i].name, writer->tags[i].value);
    }
    for (Color color = WHITE; color <= BLACK; color++) {
        snprintf(text, sizeof text, "%u", info->elo[color]);
        if (info->elo[color] != ELO_UNKNOWN)
            write_unless_given(writer, color == WHITE ? "WhiteElo" : "BlackElo", text);
        if (info->is_bot[color])
            write_unless_given(writer, color == WHITE ? "WhiteType" : "BlackType", "program");
    }
    if (game->id.number || game->id.text[0])
        write_unless_given(writer, "GameId", game_id_text(&game->id, text));
    snprintf(text, sizeof text, "%u+%u", info->base_s, info->increment_s);
    if (info->base_s != TIME_UNKNOWN) write_unless_given(writer, "TimeControl", text);
    if (game->start.chess960 || board_needs_chess960(start))
        write_unless_given(writer, "Variant", "Chess960");
    if (packed_is_start(&game->start)) return;
    fen_write(start, text);
    write_unless_given(writer, "SetUp", "1");
    write_unless_given(writer, "FEN", text);
}

/* Writes text that no line break may split. */
static void write_token(Writer *writer, const char *token, size_t length) {
    const bool wraps = writer->column + 1 + length > LINE_WIDTH;
    if (writer->column > 0) buffer_putc(writer->out, wraps ? '\n' : ' ');
    writer->column = writer->column == 0 || wraps ? length : writer->column + 1 + length;
    buffer_append(writer->out, token, length);
}

static void append_eval(Buffer *comment, WhiteEval eval) {
    if (eval == EVAL_NONE) return;
    const char *sign = eval < 0 ? "-" : eval == EVAL_MATED ? "+" : ""; /* "#0" has no side. */
    if (!eval_is_mate(eval))
        buffer_printf(comment, " [%%eval %s%d.%02d]", sign, abs(eval) / 100, abs(eval) % 100);
    else
        buffer_printf(comment, " [%%eval #%s%d]", sign, eval_mate_moves(eval));
}

static void append_move_commands(Buffer *comment, const GameRecord *game, size_t ply) {
    char text[MOVE_TEXT_SIZE];
    if (game->streams & STREAM_HIDDEN && game->hidden[ply]) buffer_puts(comment, " [%hidden]");
    const unsigned clock_s = game->streams & STREAM_CLOCKS ? game->clocks_s[ply] : CLOCK_UNKNOWN;
    if (clock_s != CLOCK_UNKNOWN)
        buffer_printf(comment, " [%%clk %u:%02u:%02u]", clock_s / 3600, clock_s / 60 % 60,
                      clock_s % 60);
    if (game->streams & STREAM_BEST && game->best[ply] != MOVE_NONE) {
        move_to_uci(game->best[ply], game->start.chess960, text);
        buffer_printf(comment, " [%%best %s]", text);
    }
    if (!(game->streams & STREAM_VISITS) || game->visits[ply][0].count == 0) return;
    buffer_puts(comment, " [%visits");
    for (int i = 0; i < SAMPLE_MAX_VISITS && game->visits[ply][i].count > 0; i++) {
        move_to_uci(game->visits[ply][i].move, game->start.chess960, text);
        buffer_printf(comment, " %s:%u", text, game->visits[ply][i].count);
    }
    buffer_putc(comment, ']');
}

/* PGN has no escapes in comments, so braces become brackets, and "[%" stops being a command. */
static void append_text(Buffer *comment, const char *text) {
    buffer_putc(comment, ' ');
    for (const char *c = text; *c; c++) {
        buffer_putc(comment, *c == '{'                 ? '('
                             : *c == '}'               ? ')'
                             : (unsigned char)*c < ' ' ? ' '
                                                       : *c);
        if (c[0] == '[' && c[1] == '%') buffer_putc(comment, ' ');
    }
}

/* Writes what is known after `plies` moves. Returns whether there was anything. */
static bool write_comment(Writer *writer, Buffer *comment, const GameRecord *game, size_t plies,
                          const char *text) {
    buffer_truncate(comment, 0);
    buffer_putc(comment, '{');
    if (game->streams & STREAM_EVALS) append_eval(comment, game->evals[plies]);
    if (plies > 0 || game->plies == 0) append_move_commands(comment, game, MAX(plies, 1) - 1);
    if (text && *text) append_text(comment, text);
    if (comment->size <= 1) return false;
    buffer_puts(comment, " }");
    write_token(writer, comment->data, comment->size);
    return true;
}

Status pgn_write(Buffer *out, const GameRecord *game, const PgnTag *tags, size_t tag_count,
                 const char *const *comments, Error *err) {
    Writer writer = {out, tags, tag_count, 0};
    Buffer comment = {0};
    Board board;
    packed_to_board(&game->start, &board);
    write_tags(&writer, game, &board);
    buffer_putc(out, '\n');
    write_comment(&writer, &comment, game, 0, NULL);
    bool needs_number = true;
    for (size_t i = 0; i < game->plies; i++) {
        char text[32];
        int length = 0;
        if (needs_number || board.side == WHITE)
            length = snprintf(text, sizeof text, "%u%s ", board.fullmove_number,
                              board.side == WHITE ? "." : "...");
        write_token(&writer, text,
                    (size_t)length + move_to_san(&board, game->moves[i], text + length));
        board_make(&board, game->moves[i]);
        needs_number = write_comment(&writer, &comment, game, i + 1, comments ? comments[i] : NULL);
    }
    const char *result = outcome_text(game->info.outcome);
    write_token(&writer, result, strlen(result));
    buffer_puts(out, "\n\n");
    out->failed |= comment.failed;
    buffer_free(&comment);
    return buffer_status(out, err);
}
