/* player.h: from --net or --engine, and each --option, to who plays. */
#pragma once
#include "match/entrant.h"

typedef struct {
    Entrant entrant;
    Net *net;
    char option_names[ENTRANT_MAX_OPTIONS][ENTRANT_NAME_SIZE];
    bool is_strong;       /* An engine or an NNUE, whose scores are fit to end games by. */
    uint64_t fingerprint; /* Of the net's weights or the engine's files, and of the options. */
} SelfplayPlayer;

/* `engine` is a UCI engine's command, or NULL for the net. An empty limit becomes the default.
 * Close the player even if this fails. */
MUST_CHECK Status selfplay_player_open(SelfplayPlayer *player, const char *engine, Limit limit,
                                       Error *err);
void selfplay_player_close(SelfplayPlayer *player);
