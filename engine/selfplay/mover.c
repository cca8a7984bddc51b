#include "engine/selfplay/mover.h"

#include <string.h>

Status mover_open(Mover *mover, const Entrant *entrant, SearchSignals *signals, Error *err) {
    *mover = (Mover){entrant, signals};
    if (!entrant->net) return player_open_engine(entrant, 0, signals, &mover->engine, err);
    TRY(search_create(entrant->net, NULL, &mover->search, err));
    search_set_options(mover->search, &entrant->search);
    return search_prepare(mover->search, err);
}

void mover_close(Mover *mover) {
    search_free(mover->search);
    if (mover->engine) mover->engine->close(mover->engine);
}

Status mover_new_game(Mover *mover, uint64_t seed, Error *err) {
    if (mover->engine) return mover->engine->new_game(mover->engine, seed, err);
    search_new_game(mover->search, seed);
    return OK;
}

static Status search_net(Mover *mover, const Game *game, bool samples, SearchedMove *out,
                         Error *err) {
    const Entrant *entrant = mover->entrant;
    SearchOptions options = entrant->search;
    if (!samples) options.temperature = 0;
    search_set_options(mover->search, &options);
    const SearchLimits limits = {.nodes = (uint64_t)entrant->limit.nodes,
                                 .depth = (int)entrant->limit.depth,
                                 .signals = mover->signals};
    SearchResult result;
    TRY(search_run(mover->search, game, &limits, NULL, &result, err));
    out->choice = (Choice){result.best, model_info(net_model(entrant->net))->has_value,
                           result.position_score};
    memcpy(out->visits, result.visits, (size_t)result.visit_count * sizeof(Visit));
    return OK;
}

Status mover_search(Mover *mover, const Game *game, bool chess960, bool samples, SearchedMove *out,
                    Error *err) {
    *out = (SearchedMove){0};
    if (!mover->engine) return search_net(mover, game, samples, out, err);
    return mover->engine->choose(mover->engine, &(Turn){game, chess960}, &out->choice, err);
}

bool mover_was_at_fault(const Mover *mover) {
    return mover->engine && mover->engine->forfeit != FORFEIT_NONE;
}
