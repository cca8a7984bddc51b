#include <stdlib.h>

#include "match/player.h"
#include "search/search.h"

typedef struct {
    Player base;
    Search *search;
    SearchSignals *signals;
    bool has_value;
} NetPlayer;

static Status net_new_game(Player *self, uint64_t seed, Error *err) {
    (void)err;
    search_new_game(((NetPlayer *)self)->search, seed);
    return OK;
}

static void take_ratings(NetPlayer *player, const Turn *turn, Color side) {
    const Entrant *entrant = player->base.entrant;
    if (!entrant->search.limit_strength || entrant->has_elo) return;
    SearchOptions options = entrant->search;
    if (turn->elo[side]) options.elo = CLAMP(turn->elo[side], SEARCH_MIN_ELO, SEARCH_MAX_ELO);
    if (!options.opponent_elo) options.opponent_elo = turn->elo[color_other(side)];
    search_set_options(player->search, &options);
}

static Status net_choose(Player *self, const Turn *turn, Choice *choice, Error *err) {
    NetPlayer *player = (NetPlayer *)self;
    const Limit *limit = &self->entrant->limit;
    const Color side = board_side(game_board(turn->game));
    const SearchLimits limits = {
        .nodes = (uint64_t)limit->nodes,
        .depth = (int)limit->depth,
        .movetime_ms = limit->movetime_ms,
        .has_clock = limit_has_clock(limit),
        .clock_ms = turn->time_ms[side],
        .opponent_clock_ms = turn->time_ms[color_other(side)],
        .increment_ms = turn->increment_ms[side],
        .moves_to_go = (int)MIN(turn->moves_to_go, INT32_MAX),
        .signals = player->signals,
    };
    take_ratings(player, turn, side);
    SearchResult result;
    TRY(search_run(player->search, turn->game, &limits, NULL, &result, err));
    if (player->signals->stop) return error_set(err, ERR_IO, "cancelled");
    /* Without a value head every position scores 0, which would be adjudicated a draw. */
    const bool has_score = player->has_value || result.line.score.is_mate;
    *choice = (Choice){result.best, has_score, result.line.score, result.stats.depth};
    return OK;
}

static void net_close(Player *self) {
    search_free(((NetPlayer *)self)->search);
    free(self);
}

Status player_open_net(const Entrant *entrant, Evaluator *evaluator, SearchSignals *signals,
                       Player **out, Error *err) {
    NetPlayer *player = calloc(1, sizeof *player);
    if (!player) return error_no_memory(err);
    *player = (NetPlayer){{net_new_game, net_choose, net_close, entrant},
                          .signals = signals,
                          .has_value = evaluator->info.has_value};
    Status status = search_create(entrant->net, evaluator, &player->search, err);
    if (status == OK) {
        search_set_options(player->search, &entrant->search);
        status = search_prepare(player->search, err);
    }
    if (status == OK)
        *out = &player->base;
    else
        net_close(&player->base);
    return error_prefix(err, status, "%s", entrant->name);
}
