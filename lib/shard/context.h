/* context.h: gives the samples of a stored game their SampleContext. It is a pass of its own, so
 * that the many nets which read none pay nothing for it. */
#pragma once
#include "shard/game.h"

/* `samples` are the game's, which has been replayed without fault. */
void stored_game_add_contexts(const StoredGame *game, Sample *samples);
