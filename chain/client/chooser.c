#include "chain/client/chooser.h"

#include <sodium.h>

#include "engine/fhe_client/remote.h"

enum { INCREMENTAL_NODES = 200000, WHOLE_NET_NODES = 400 };

Status chooser_open_one_pass(Chooser *chooser, const ChooserOptions *options, Evaluator *evaluator,
                             Error *err) {
    *chooser = (Chooser){*options};
    chooser->options.search.kind = SEARCH_POLICY;
    TRY(search_create(NULL, evaluator, &chooser->player.search, err));
    search_set_options(chooser->player.search, &chooser->options.search);
    return search_prepare(chooser->player.search, err);
}

static Status open_remote(Chooser *chooser, const ChooserOptions *options, Error *err) {
    Evaluator *remote;
    TRY(fhe_remote_open(options->fhe_url, &remote, err));
    const Status status = chooser_open_one_pass(chooser, options, remote, err);
    chooser->remote = remote;
    /* The key is made now, before a clock is running. */
    return status == OK ? fhe_remote_prepare(remote, err) : status;
}

Status chooser_open(Chooser *chooser, const ChooserOptions *options, Error *err) {
    *chooser = (Chooser){*options};
    if (options->fhe_url) return open_remote(chooser, options, err);
    TRY(player_open(&chooser->player, options->net, &options->search, err));
    TRY(search_prepare(chooser->player.search, err));
    if (options->nodes == 0 && options->movetime_ms == 0)
        chooser->options.nodes =
            search_is_incremental(chooser->player.search) ? INCREMENTAL_NODES : WHOLE_NET_NODES;
    return OK;
}

void chooser_close(Chooser *chooser) {
    player_close(&chooser->player);
    evaluator_close(chooser->remote);
    chooser->remote = NULL;
}

Status chooser_pick(Chooser *chooser, const Game *game, uint64_t draw, uint64_t time_left_s,
                    Move *move, Error *err) {
    SearchLimits limits = {chooser->options.nodes, .movetime_ms = chooser->options.movetime_ms};
    const int64_t most_ms = (int64_t)MIN(time_left_s, UINT32_MAX) * 1000 / 4;
    if (most_ms > 0 && (limits.movetime_ms == 0 || limits.movetime_ms > most_ms))
        limits.movetime_ms = most_ms;
    SearchResult result;
    search_new_game(chooser->player.search, draw);
    TRY(search_run(chooser->player.search, game, &limits, NULL, &result, err));
    *move = result.best;
    return *move != MOVE_NONE ? OK : error_set(err, ERR_FORMAT, "there is no legal move");
}

uint64_t chooser_free_draw(const Chooser *chooser, uint64_t ply) {
    if (chooser->options.has_seed) return rng_seeded(chooser->options.seed, ply).state;
    uint64_t draw;
    randombytes_buf(&draw, sizeof draw);
    return draw;
}

bool chooser_gives_up(const Chooser *chooser, uint64_t ply) {
    return chooser->options.max_plies > 0 && ply >= chooser->options.max_plies;
}

void chooser_end_game(Chooser *chooser) {
    if (chooser->remote) fhe_remote_forget_key(chooser->remote);
}
