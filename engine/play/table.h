/* table.h: a game between a person and the engine, told on standard output. */
#pragma once
#include "base/buffer.h"
#include "engine/core/player.h"
#include "engine/play/screen.h"

/* Who the person plays. The first two are Colors. */
typedef enum { SEAT_WHITE, SEAT_BLACK, SEAT_BOTH } HumanSide;

typedef struct {
    EnginePlayer player;
    const char *net_name;
    Game game;
    Buffer earlier_games; /* The PGN of those that `new` has ended. */
    HumanSide seat;
    int level;
    SearchOptions level_options; /* What the search goes back to when a level ends a rating. */
    ScreenStyle style;
    Outcome resignation; /* OUTCOME_UNKNOWN unless the person has resigned. */
    bool wants_quit;
} TerminalGame;

bool table_is_over(const TerminalGame *table);
bool table_is_engines_turn(const TerminalGame *table);
/* Draws the board, and says if there is a check or how the game has ended. */
void table_show(const TerminalGame *table);
/* Plays a legal move, and says who played what. */
MUST_CHECK Status table_play(TerminalGame *table, Move move, Error *err);
/* The engine's choice at the table's level. */
MUST_CHECK Status table_think(TerminalGame *table, SearchResult *result, Error *err);
MUST_CHECK Status table_write_pgn(const TerminalGame *table, Buffer *out, Error *err);
/* Saves the game on the board. "-" is standard output. */
MUST_CHECK Status table_save(const TerminalGame *table, const char *path, Error *err);
/* Adds the game on the board to the earlier ones, unless it has no moves. */
MUST_CHECK Status table_keep_game(TerminalGame *table, Error *err);
/* At the end: saves the earlier games and the one on the board. */
MUST_CHECK Status table_save_all(TerminalGame *table, const char *path, Error *err);
