#include "engine/selfplay/player.h"

#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "engine/core/player.h"
#include "engine/selfplay/mover.h"
#include "search/nets.h"

enum { STRONG_NODES = 5000, WHOLE_NET_NODES = 200 };

static Status open_net(SelfplayPlayer *p, Error *err) {
    Entrant *e = &p->entrant;
    e->search = search_options_default();
    e->search.hash_mb = 16;
    e->search.temperature = 1;
    e->search.root_noise = 0.25f;
    TRY(player_flag_options(&e->search, err));
    TRY(player_read_net(player_flag_net(), &p->net, err));
    e->net = p->net;
    snprintf(e->name, sizeof e->name, "%s", path_basename(player_flag_net()));
    p->fingerprint =
        XXH3_64bits(net_weights(p->net), graph_weight_count(net_graph(p->net)) * sizeof(float));
    Mover trial;
    const Status status = mover_open(&trial, e, NULL, err);
    p->is_strong = status == OK && search_is_incremental(trial.search);
    mover_close(&trial);
    return status;
}

static Status add_engine_option(SelfplayPlayer *p, const char *setting, Error *err) {
    Entrant *e = &p->entrant;
    const char *equals = strchr(setting, '=');
    if (!equals) return error_set(err, ERR_USAGE, "--option %s: expected NAME=VALUE", setting);
    if (e->option_count == ENTRANT_MAX_OPTIONS)
        return error_set(err, ERR_USAGE, "more than %d options", ENTRANT_MAX_OPTIONS);
    char *name = p->option_names[e->option_count];
    snprintf(name, ENTRANT_NAME_SIZE, "%.*s", (int)(equals - setting), setting);
    e->options[e->option_count++] = (EntrantOption){name, equals + 1};
    return OK;
}

static Status open_engine(SelfplayPlayer *p, const char *command, Error *err) {
    if (strcmp(player_flag_net(), NET_DEFAULT) != 0)
        return error_set(err, ERR_USAGE,
                         "--net is not for an --engine; give it a net with --option EvalFile=FILE");
    Entrant *e = &p->entrant;
    e->source = command;
    snprintf(e->name, sizeof e->name, "%s", command);
    const OptionList *settings = player_flag_settings();
    for (size_t i = 0; i < settings->count; i++) TRY(add_engine_option(p, settings->items[i], err));
    EngineIdentity identity;
    TRY(player_identify_engine(e, 0, &identity, err));
    p->fingerprint = XXH3_64bits(&identity, sizeof identity);
    p->is_strong = true;
    return OK;
}

Status selfplay_player_open(SelfplayPlayer *p, const char *engine, Limit limit, Error *err) {
    *p = (SelfplayPlayer){0};
    TRY(engine ? open_engine(p, engine, err) : open_net(p, err));
    if (!limit_is_set(&limit)) limit.nodes = p->is_strong ? STRONG_NODES : WHOLE_NET_NODES;
    p->entrant.limit = limit;
    const OptionList *settings = player_flag_settings();
    for (size_t i = 0; i < settings->count; i++)
        p->fingerprint =
            XXH3_64bits_withSeed(settings->items[i], strlen(settings->items[i]), p->fingerprint);
    return OK;
}

void selfplay_player_close(SelfplayPlayer *p) { net_free(p->net); }
