/* Prints what lib/chess says of some games, one JSON line each, for the contracts to agree with.
 *     reference random FIRST COUNT    seeded random games, played to their end
 *     reference pgn FILE COUNT        the file's first games of 60 plies or more
 *     reference perft FEN DEPTH       that position alone, with its count of move sequences */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "chess/fen.h"
#include "chess/game.h"
#include "chess/move_text.h"
#include "chess/movegen.h"
#include "chess/pgn.h"

enum { LONG_GAME_PLIES = 60, SEED = 1 };

static void print_move(Move m) {
    char text[MOVE_TEXT_SIZE];
    move_to_uci(m, false, text);
    printf("\"%s\"", text);
}

/* Leaves the object open for more fields. */
static void print_position(const Game *game) {
    const Board *b = game_board(game);
    char fen[FEN_SIZE];
    fen_write(b, fen);
    MoveList legal;
    movegen_legal(b, &legal);
    printf("{\"fen\":\"%s\",\"ending\":%d,\"can_mate\":%d,\"legal\":[", fen, game_ending(game),
           board_can_mate(b, WHITE) | board_can_mate(b, BLACK) << 1);
    for (int i = 0; i < legal.count; i++) {
        if (i > 0) putchar(',');
        print_move(legal.moves[i]);
    }
    putchar(']');
}

static Status play_and_print(Game *game, Move m, Error *err) {
    printf("%s", game->plies == 0 ? "[" : "");
    print_position(game);
    printf(",\"kind\":%d,\"played\":", move_kind(m));
    print_move(m);
    printf("},");
    return game_push(game, m, err);
}

static void print_last_position(const Game *game) {
    print_position(game);
    puts("}]");
}

/* Left to chance, hardly a game would castle or take en passant. */
static Move random_move(const Board *b, Rng *rng) {
    MoveList legal;
    movegen_legal(b, &legal);
    for (int i = 0; i < legal.count; i++) {
        const MoveKind kind = move_kind(legal.moves[i]);
        if ((kind == MOVE_CASTLING || kind == MOVE_EN_PASSANT) && rng_below(rng, 2))
            return legal.moves[i];
    }
    return legal.moves[rng_below(rng, (uint64_t)legal.count)];
}

static Status print_random_games(Game *game, long first, long count, Error *err) {
    for (long number = first; number < first + count; number++) {
        Rng rng = rng_seeded(SEED, (uint64_t)number);
        TRY(game_reset(game, NULL, err));
        while (game_ending(game) == GAME_ONGOING)
            TRY(play_and_print(game, random_move(game_board(game), &rng), err));
        print_last_position(game);
    }
    return OK;
}

static Status print_records(Game *game, PgnReader *reader, long count, Error *err) {
    while (count > 0) {
        const GameRecord *record;
        TRY(pgn_read(reader, &record, err));
        if (!record) return error_set(err, ERR_FORMAT, "too few long games");
        if (record->plies < LONG_GAME_PLIES) continue;
        TRY(game_reset(game, NULL, err));
        while (game->plies < record->plies && game_ending(game) == GAME_ONGOING)
            TRY(play_and_print(game, record->moves[game->plies], err));
        print_last_position(game);
        count--;
    }
    return OK;
}

static Status print_pgn_games(Game *game, const char *path, long count, Error *err) {
    Input *input;
    TRY(input_open(path, &input, err));
    PgnReader *reader = NULL;
    Status status = pgn_reader_open(input, &reader, err);
    if (status == OK) status = print_records(game, reader, count, err);
    pgn_reader_close(reader);
    input_close(input);
    return status;
}

static Status print_perft(Game *game, const char *fen, int depth, Error *err) {
    Board b;
    TRY(fen_parse(fen, &b, err));
    TRY(game_reset(game, &b, err));
    print_position(game);
    printf(",\"nodes\":%" PRIu64 "}\n", movegen_perft(&b, depth));
    return OK;
}

static Status run(Game *game, int argc, char **argv, Error *err) {
    const char *mode = argc == 4 ? argv[1] : "";
    const long number = argc == 4 ? strtol(argv[3], NULL, 10) : 0;
    if (strcmp(mode, "random") == 0)
        return print_random_games(game, strtol(argv[2], NULL, 10), number, err);
    if (strcmp(mode, "pgn") == 0) return print_pgn_games(game, argv[2], number, err);
    if (strcmp(mode, "perft") == 0) return print_perft(game, argv[2], (int)number, err);
    return error_set(err, ERR_FORMAT, "usage: reference random|pgn|perft ARGUMENT NUMBER");
}

int main(int argc, char **argv) {
    Game game = {0};
    Error err;
    const Status status = run(&game, argc, argv, &err);
    if (status != OK) fprintf(stderr, "reference: error: %s\n", err.message);
    game_free(&game);
    return status != OK;
}
