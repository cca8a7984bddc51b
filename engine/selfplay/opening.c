#include "engine/selfplay/opening.h"

#include "base/log.h"
#include "chess/movegen.h"

enum { MAX_TRIES = 1000 };

Status opening_book(const char *path, bool chess960, uint64_t seed, Book **out, Error *err) {
    *out = NULL;
    if (!path) return chess960 ? book_built_in(true, seed, out, err) : OK;
    Skips skips = {0};
    TRY(book_read(path, BOOK_MAX_PLIES, seed, out, &skips, err));
    if (skips.count)
        log_warning("skipped %zu of the book's openings; the first: %s", skips.count,
                    skips.first[0].message);
    return OK;
}

/* False if the game ends on the way. */
static bool play_random_moves(Board *board, int plies, Rng *rng) {
    for (int ply = 0; board_ending(board) == GAME_ONGOING; ply++) {
        if (ply == plies) return true;
        MoveList list;
        movegen_legal(board, &list);
        board_make(board, list.moves[rng_below(rng, (uint64_t)list.count)]);
    }
    return false;
}

Status opening_draw(const Book *book, int64_t index, int random_plies, Rng *rng, Game *game,
                    Error *err) {
    TRY(book ? book_opening(book, index, game, err) : game_reset(game, NULL, err));
    const Board opening = *game_board(game);
    for (int i = 0; i < MAX_TRIES; i++) {
        Board board = opening;
        if (play_random_moves(&board, random_plies, rng)) return game_reset(game, &board, err);
    }
    /* Every line from it may end in fewer moves. */
    return game_reset(game, &opening, err);
}
