/* positions.h: boards and games from text, for tests. Bad text fails the test. */
#pragma once
#include "chess/game.h"

Board test_board(const char *fen);
Move test_move(const Board *b, const char *uci);
/* `moves` is UCI text with single spaces. The caller frees the game. */
Game test_game(const char *fen, const char *moves);
