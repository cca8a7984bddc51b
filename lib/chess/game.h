/* game.h: a game with its history, and every way in which the rules end one. */
#pragma once
#include <stddef.h>

#include "chess/board.h"
#include "chess/zobrist.h"

typedef enum {
    GAME_ONGOING,
    GAME_CHECKMATE, /* The side to move has lost. The other endings are draws. */
    GAME_STALEMATE,
    GAME_REPETITION, /* The third occurrence. */
    GAME_FIFTY_MOVES,
    GAME_INSUFFICIENT_MATERIAL,
} GameEnding;

/* Read the fields freely; change them through the functions. */
typedef struct {
    Board *boards; /* [plies + 1]: boards[0] is the start, and moves[i] is played on boards[i]. */
    Hash *hashes;  /* [plies + 1] */
    Move *moves;   /* [plies] */
    size_t plies, capacity;
} Game;

/* Starts from `start`, or from the standard position if that is NULL. `game` is zeroed or was used
 * before, in which case its memory is reused. */
MUST_CHECK Status game_reset(Game *game, const Board *start, Error *err);
MUST_CHECK Status game_copy(Game *game, const Game *source, Error *err); /* `game` as above. */
void game_free(Game *game);                                              /* Leaves it zeroed. */

/* Fails, changing nothing, on an illegal move. Play may go on past a draw. */
MUST_CHECK Status game_push(Game *game, Move m, Error *err);
void game_pop(Game *game); /* Needs plies > 0. */

/* The pointer lasts until the game next changes. */
static inline const Board *game_board(const Game *game) { return &game->boards[game->plies]; }
static inline Hash game_hash(const Game *game) { return game->hashes[game->plies]; }

/* Mate comes before the draws. */
GameEnding game_ending(const Game *game);
/* "checkmate", "threefold repetition", ... */
const char *game_ending_name(GameEnding ending);
/* "1-0", "0-1", "1/2-1/2" or "*". */
const char *game_result_text(const Game *game);

/* What the board shows without its history: every ending but repetition. */
GameEnding board_ending(const Board *b);
/* False if that side's pieces cannot mate even with help, so that it cannot win on time. */
bool board_can_mate(const Board *b, Color c);
bool board_insufficient_material(const Board *b);
