/* run.h: plays a run's games, one to a thread. */
#pragma once
#include "engine/selfplay/game.h"
#include "engine/selfplay/journal.h"
#include "engine/selfplay/output.h"

typedef struct {
    const Entrant *entrant;
    SelfplayRules rules;
    int64_t games;
    int threads;
    SearchSignals *signals; /* Its stop ends the run, without the games that are under way. */
    /* One of these two takes each game as it ends. The games that a journal holds are not played.
     */
    SelfplayJournal *journal;
    SelfplayOutput *stream;
} SelfplayPlan;

/* A game that an engine spoils, by a crash, a stall or an illegal move, is played again from
 * another opening, and counted in *spoilt. The run fails once those pass 5%. */
MUST_CHECK Status selfplay_run(const SelfplayPlan *plan, int64_t *spoilt, Error *err);
