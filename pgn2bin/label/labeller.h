/* labeller.h: has one UCI engine judge the positions of games. It belongs to one thread at a time.
 */
#pragma once
#include "base/options.h"
#include "base/rng.h"
#include "shard/game.h"
#include "uci/client.h"

typedef struct {
    const char *engine;
    OptionList engine_options; /* Each NAME=VALUE. */
    int64_t nodes, depth;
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

/* Clears the engine's memory, so that what follows does not depend on what came before. */
MUST_CHECK Status labeller_reset(Labeller *labeller, Error *err);
/* Appends to `out`, as stored games, the labelled game (unless all of it is hidden) and the
 * positions a random move away from it. Adds the searches that it took to *searches. */
MUST_CHECK Status labeller_run(Labeller *labeller, const StoredGame *game, Rng *rng, Buffer *out,
                               uint64_t *searches, Error *err);
