/* game_file.h: the games of a PGN file, or the positions of a file with a FEN or EPD on each line.
 */
#pragma once
#include "match/skips.h"
#include "shard/game.h"

typedef struct GameFile GameFile;

/* Call game_file_close even after a failure. */
MUST_CHECK Status game_file_open(const char *path, GameFile **out, Error *err);
void game_file_close(GameFile *file); /* Accepts NULL. */
/* *game lasts until the next call. One with no id gets its number in the
 * file. A damaged game is passed over, as in converting, but a bad FEN is an error: people match
 * the answers to such a list by their order. */
MUST_CHECK Status game_file_read(GameFile *file, StoredGame *game, bool *found, Skips *skips,
                                 Error *err);
