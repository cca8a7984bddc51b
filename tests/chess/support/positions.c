#include "tests/chess/support/positions.h"

#include "chess/fen.h"
#include "chess/move_text.h"
#include "tests/support/test.h"

Board test_board(const char *fen) {
    Board b;
    Error err;
    if (fen_parse(fen, &b, &err) != OK) fail_msg("%s: %s", fen, err.message);
    return b;
}

Move test_move(const Board *b, const char *uci) {
    const Move m = move_from_uci(b, uci, strcspn(uci, " "));
    if (m == MOVE_NONE) fail_msg("not legal: %s", uci);
    return m;
}

Game test_game(const char *fen, const char *moves) {
    const Board start = test_board(fen);
    Game game = {0};
    Error err;
    ASSERT_OK(game_reset(&game, &start, &err), err);
    while (*moves) {
        ASSERT_OK(game_push(&game, test_move(game_board(&game), moves), &err), err);
        moves += strcspn(moves, " ");
        moves += strspn(moves, " ");
    }
    return game;
}
