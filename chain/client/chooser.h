/* chooser.h: a net that picks moves so that anyone with the net and the draws can repeat them. */
#pragma once
#include "engine/core/player.h"

typedef struct {
    const char *net;     /* As nets_open takes it. */
    const char *fhe_url; /* In place of the net: a server that sees the board encrypted. */
    SearchOptions search;
    uint64_t nodes;      /* 0 picks a number to suit the net. */
    int64_t movetime_ms; /* 0 is no limit. Time makes a choice unrepeatable. */
    uint64_t max_plies;  /* Its user gives up instead of playing this ply. 0 is no limit. */
    bool has_seed;       /* For the draws of games without committed seeds. */
    uint64_t seed;
} ChooserOptions;

typedef struct {
    ChooserOptions options;
    EnginePlayer player;
    Evaluator *remote;
} Chooser;

/* Close it even on failure. */
MUST_CHECK Status chooser_open(Chooser *chooser, const ChooserOptions *options, Error *err);
/* One pass of the evaluator for each move, as with fhe_url. It must outlive the chooser. */
MUST_CHECK Status chooser_open_one_pass(Chooser *chooser, const ChooserOptions *options,
                                        Evaluator *evaluator, Error *err);
void chooser_close(Chooser *chooser); /* Accepts a zeroed one. */

/* Remembers nothing of earlier moves. It uses at most a quarter of time_left_s, unless that is 0.
 */
MUST_CHECK Status chooser_pick(Chooser *chooser, const Game *game, uint64_t draw,
                               uint64_t time_left_s, Move *move, Error *err);
/* The draw where no seed is committed: from the options' seed, or else unrepeatable. */
uint64_t chooser_free_draw(const Chooser *chooser, uint64_t ply);
bool chooser_gives_up(const Chooser *chooser, uint64_t ply);
/* Call it when a game is over, so that the next has its own encryption key. */
void chooser_end_game(Chooser *chooser);
