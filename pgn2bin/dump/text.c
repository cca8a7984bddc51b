#include "pgn2bin/dump/text.h"

#include <limits.h>
#include <string.h>

#include "base/csv.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "chess/pgn.h"
#include "chess/pgn_fields.h"

static void put_move(Buffer *out, const GameRecord *game, char before, Move move) {
    char text[MOVE_TEXT_SIZE];
    buffer_putc(out, before);
    if (move != MOVE_NONE) buffer_append(out, text, move_to_uci(move, game->start.chess960, text));
}

static void put_number(Buffer *out, unsigned number, unsigned unknown) {
    buffer_putc(out, ',');
    if (number != unknown) buffer_printf(out, "%u", number);
}

static void put_cell(Buffer *out, bool is_known, const char *text) {
    buffer_putc(out, ',');
    if (is_known) buffer_puts(out, text);
}

static void put_row(Buffer *out, const GameRecord *game, const char *id, size_t ply,
                    const Board *board) {
    const GameInfo *info = &game->info;
    char fen[FEN_SIZE], eval[EVAL_TEXT_SIZE];
    eval_to_text(record_eval(game, ply), eval);
    buffer_append(out, fen, fen_write(board, fen));
    put_move(out, game, ',', game->moves[ply]);
    put_cell(out, info->outcome != OUTCOME_UNKNOWN, outcome_text(info->outcome));
    put_cell(out, true, eval);
    put_number(out, info->elo[WHITE], ELO_UNKNOWN);
    put_number(out, info->elo[BLACK], ELO_UNKNOWN);
    put_move(out, game, ',', record_best(game, ply));
    put_number(out, game->streams & STREAM_CLOCKS ? game->clocks_s[ply] : CLOCK_UNKNOWN,
               CLOCK_UNKNOWN);
    put_cell(out, info->speed != SPEED_UNKNOWN, speed_name(info->speed));
    buffer_putc(out, ',');
    csv_put_cell(out, id);
    put_number(out, (unsigned)MIN(game->start.ply + ply, UINT16_MAX), UINT_MAX);
    buffer_putc(out, '\n');
}

void dump_csv(Export *export, const GameRecord *game) {
    Buffer *out = &export->out;
    char number[GAME_ID_SIZE];
    const char *id = game_id_text(&game->id, number);
    Board board;
    packed_to_board(&game->start, &board);
    for (size_t i = 0; i < record_positions(game); i++) {
        if (!record_hides(game, i)) put_row(out, game, id, i, &board);
        if (i < game->plies) board_make(&board, game->moves[i]);
    }
}

void dump_uci(Export *export, const GameRecord *game) {
    Buffer *out = &export->out;
    if (packed_is_start(&game->start)) {
        buffer_puts(out, "startpos");
    } else {
        Board board;
        char fen[FEN_SIZE];
        packed_to_board(&game->start, &board);
        fen_write(&board, fen);
        buffer_printf(out, "fen %s", fen);
    }
    if (game->plies > 0) buffer_puts(out, " moves");
    for (size_t i = 0; i < game->plies; i++) put_move(out, game, ' ', game->moves[i]);
    buffer_putc(out, '\n');
}

void dump_pgn(Export *export, const GameRecord *game) {
    const bool is_lone = game->plies == 0, is_excerpt = game->info.is_excerpt;
    /* With no site, a game of certain dates would be taken for one of Lichess's, and lose labels.
     */
    const PgnTag tags[] = {{"Site", "plykiln"},
                           {"StoredAs", !is_lone     ? "excerpt"
                                        : is_excerpt ? "position excerpt"
                                                     : "position"}};
    export->out.failed |=
        pgn_write(&export->out, game, tags, 1 + (is_lone || is_excerpt), NULL, NULL) != OK;
}
