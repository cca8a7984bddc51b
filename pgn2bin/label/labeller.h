/* labeller.h: has one UCI engine judge the positions of games. It belongs to one thread at a time.
 */
#pragma once
#include "base/options.h"
#include "base/rng.h"
#include "shard/game.h"
#include "uci/identity.h"

typedef struct {
    const char *engine;
    OptionList engine_options; /* Each NAME=VALUE. */
    int64_t nodes, depth;      /* With neither, the engine's quiescence search alone. */
    int64_t ahead; /* Searches sent before the first is answered; 0 chooses by the engine's name. */
    double timeout_s;
    bool quiet;
    int64_t skip_plies;
    double fraction, random_moves;
} LabelSettings;

typedef struct Labeller Labeller;

/* `settings` and `cancel` must outlive the labeller. */
MUST_CHECK Status labeller_open(const LabelSettings *settings, const atomic_bool *cancel,
                                Labeller **out, Error *err);
void labeller_close(Labeller *labeller); /* Accepts NULL. */
const char *labeller_engine_name(const Labeller *labeller);
EngineIdentity labeller_engine_identity(const Labeller *labeller);

typedef struct {
    Buffer games; /* As stored: each labelled game, unless all of it is hidden, and the positions a
                     random move away from it. */
    uint64_t searches;
    uint64_t lone;    /* Positions with no game, which depth 0 cannot reach and leaves out. */
    uint64_t refused; /* Positions that the engine cannot search, which are left out. */
    Error first_refusal;
} Labelled;

/* Replaces *out with the labels of `games`, which are as stored. They depend on nothing that came
 * before. */
MUST_CHECK Status labeller_run(Labeller *labeller, const Buffer *games, Rng rng, Labelled *out,
                               Error *err);
