#include <stdlib.h>
#include <string.h>

#include "chess/move_text.h"
#include "match/player.h"
#include "uci/client.h"

enum {
    MOVETIME_GRACE_MS = 1000,
    SEARCH_TIMEOUT_MS = 10000, /* Plus so much a node, which lets a big net on a CPU through. */
    TIMEOUT_PER_NODE_MS = 5,
    DEPTH_TIMEOUT_MS = 300000,
};

typedef struct {
    Player base;
    UciClient *client; /* NULL after a fault, until the next game. */
    UciSettings settings;
} UciPlayer;

static Status start_engine(UciPlayer *player, Error *err) {
    const Entrant *entrant = player->base.entrant;
    TRY(uci_open(entrant->source, &player->settings, &player->client, err));
    for (int i = 0; i < entrant->option_count; i++)
        TRY(uci_set_option(player->client, entrant->options[i].name, entrant->options[i].value,
                           err));
    return OK;
}

/* Turns a failure of the engine's into a forfeit, and has the engine restarted. */
static Status blame(UciPlayer *player, Status status) {
    static const Forfeit forfeits[] = {
        [UCI_NO_FAULT] = FORFEIT_NONE, [UCI_CRASHED] = FORFEIT_CRASH, [UCI_STALLED] = FORFEIT_STALL,
        [UCI_FLOODED] = FORFEIT_FLOOD, [UCI_LATE] = FORFEIT_TIME,
    };
    player->base.forfeit = FORFEIT_NONE;
    if (status == OK) return OK;
    if (player->client)
        player->base.forfeit = forfeits[uci_fault(player->client)];
    else if (status == ERR_TIMEOUT)
        player->base.forfeit = FORFEIT_STALL;
    else
        player->base.forfeit = status == ERR_LIMIT ? FORFEIT_FLOOD : FORFEIT_CRASH;
    uci_close(player->client);
    player->client = NULL;
    return status;
}

static Status engine_new_game(Player *self, uint64_t seed, Error *err) {
    (void)seed;
    UciPlayer *player = (UciPlayer *)self;
    if (!player->client) TRY(blame(player, start_engine(player, err)));
    return blame(player, uci_new_game(player->client, err));
}

static int64_t timeout_of(const UciPlayer *player, const Turn *turn) {
    const Limit *limit = &player->base.entrant->limit;
    if (limit_has_clock(limit))
        return turn->time_ms[board_side(game_board(turn->game))] + turn->margin_ms;
    if (limit->movetime_ms) return limit->movetime_ms + turn->margin_ms + MOVETIME_GRACE_MS;
    if (player->settings.ready_timeout_ms) return player->settings.ready_timeout_ms;
    return limit->nodes ? SEARCH_TIMEOUT_MS + TIMEOUT_PER_NODE_MS * limit->nodes : DEPTH_TIMEOUT_MS;
}

static Status engine_choose(Player *self, const Turn *turn, Choice *choice, Error *err) {
    UciPlayer *player = (UciPlayer *)self;
    const Limit *limit = &self->entrant->limit;
    const Game *game = turn->game;
    const UciPosition position = {game->boards, game->moves, game->plies, turn->chess960};
    UciLimits limits = {limit->nodes, limit->depth, limit->movetime_ms, limit_has_clock(limit),
                        .moves_to_go = turn->moves_to_go};
    memcpy(limits.time_ms, turn->time_ms, sizeof limits.time_ms);
    memcpy(limits.increment_ms, turn->increment_ms, sizeof limits.increment_ms);

    UciReply reply;
    TRY(blame(player, uci_go(player->client, &position, &limits, err)));
    TRY(blame(player, uci_wait(player->client, timeout_of(player, turn), &reply, err)));
    *choice = (Choice){move_from_uci(game_board(game), reply.move, strlen(reply.move)),
                       reply.has_score,
                       {reply.is_mate, reply.score},
                       reply.depth};
    if (choice->move != MOVE_NONE) return OK;
    /* Its idea of the game may be corrupt. */
    uci_close(player->client);
    player->client = NULL;
    self->forfeit = FORFEIT_ILLEGAL_MOVE;
    return error_set(err, ERR_FORMAT, "played the illegal move '%s'", reply.move);
}

static void engine_close(Player *self) {
    uci_close(((UciPlayer *)self)->client);
    free(self);
}

Status player_open_engine(const Entrant *entrant, int64_t timeout_ms, SearchSignals *signals,
                          Player **out, Error *err) {
    UciPlayer *player = calloc(1, sizeof *player);
    if (!player) return error_no_memory(err);
    *player = (UciPlayer){{engine_new_game, engine_choose, engine_close, entrant},
                          .settings = {timeout_ms, &signals->stop}};
    const Status status = start_engine(player, err);
    if (status == OK)
        *out = &player->base;
    else
        engine_close(&player->base);
    return status;
}

Status player_identify_engine(const Entrant *entrant, int64_t timeout_ms, EngineIdentity *identity,
                              Error *err) {
    UciClient *client;
    TRY(uci_open(entrant->source, &(UciSettings){.ready_timeout_ms = timeout_ms}, &client, err));
    *identity = engine_identity(entrant->source, client);
    uci_close(client);
    for (int i = 0; i < entrant->option_count; i++)
        engine_identity_add_option(identity, entrant->options[i].name, entrant->options[i].value);
    return OK;
}
