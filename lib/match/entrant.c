#include "match/entrant.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <xxhash.h>

#include "model/checkpoint.h"

#define UCI_PREFIX "uci:"
enum { NODES_PER_MB = 256 };

size_t entrant_source_length(const char *text) {
    const char *comma = strchrnul(text, ',');
    while (*comma && comma[1 + strcspn(comma + 1, ",=/")] != '=') comma = strchrnul(comma + 1, ',');
    return (size_t)(comma - text);
}

/* Ends `piece` where the next option starts, and returns that option, or NULL. */
static char *cut_option(char *piece) {
    char *end = piece + entrant_source_length(piece);
    if (!*end) return NULL;
    *end = '\0';
    return end + 1;
}

static Status add_net_option(Entrant *e, const char *name, const char *value, Error *err) {
    e->has_elo |= strcasecmp(name, "UCI_Elo") == 0;
    e->has_limit_switch |= strcasecmp(name, "UCI_LimitStrength") == 0;
    return search_options_set(&e->search, name, value, err) == OK ? OK : ERR_USAGE;
}

static Status add_option(Entrant *e, bool is_engine, const char *name, const char *value,
                         Error *err) {
    e->has_settings |= strcmp(name, "name") != 0;
    if (limit_is_name(name))
        return error_prefix(err, limit_set(&e->limit, name, value, err), "%s", name);
    if (strcmp(name, "name") == 0) {
        if (*value && snprintf(e->name, sizeof e->name, "%s", value) < (int)sizeof e->name)
            return OK;
        return error_set(err, ERR_USAGE, "a name has 1 to %d bytes", ENTRANT_NAME_SIZE - 1);
    }
    if (!is_engine && strcasecmp(name, "Device") == 0)
        return error_set(err, ERR_USAGE, "all nets share one device: choose it with --device");
    if (!is_engine) return add_net_option(e, name, value, err);
    if (e->option_count == ENTRANT_MAX_OPTIONS)
        return error_set(err, ERR_USAGE, "more than %d options", ENTRANT_MAX_OPTIONS);
    e->options[e->option_count++] = (EntrantOption){name, value};
    return OK;
}

static Status read_options(Entrant *e, bool is_engine, const Limit *limit, Error *err) {
    for (char *option = cut_option(e->pieces), *next; option; option = next) {
        next = cut_option(option);
        char *value = option + strcspn(option, "=");
        *value++ = '\0';
        TRY(add_option(e, is_engine, option + strspn(option, " "), value, err));
    }
    if (e->has_elo && !e->has_limit_switch) e->search.limit_strength = true;
    if (!limit_is_set(&e->limit)) e->limit = *limit;
    const bool ends_by_itself = e->search.kind == SEARCH_POLICY || e->search.limit_strength;
    if (!limit_is_set(&e->limit) && ends_by_itself) e->limit.nodes = 1;
    if (limit_is_set(&e->limit)) return OK;
    return error_set(err, ERR_USAGE, "no limit: give --nodes, --depth, --movetime or --tc");
}

static uint64_t fingerprint_of(const Entrant *e) {
    const uint64_t hash = XXH64(e->text, strlen(e->text), 0);
    if (!e->net) return hash;
    return XXH64(net_weights(e->net), graph_weight_count(net_graph(e->net)) * sizeof(float), hash);
}

/* Hundreds of boards may play at once, so a short search gets no more memory than it can use. */
static int hash_mb_for(const Limit *limit) {
    const int usual_mb = search_options_default().hash_mb;
    return limit->nodes ? (int)MIN(2 + limit->nodes / NODES_PER_MB, usual_mb) : usual_mb;
}

static Status fill(Entrant *e, const char *text, const Limit *limit, Error *err) {
    const bool is_engine = !e->net && strncmp(text, UCI_PREFIX, strlen(UCI_PREFIX)) == 0;
    const char *rest = text + (is_engine ? strlen(UCI_PREFIX) : 0);
    /* The end of a long path says more than its start. */
    const size_t excess = strlen(rest) - MIN(strlen(rest), sizeof e->name - 1);
    snprintf(e->name, sizeof e->name, "%s", rest + excess);
    e->step = -1;
    e->search = search_options_default();
    e->search.hash_mb = 0;
    e->text = strdup(text);
    e->source = e->pieces = strdup(rest);
    if (!e->text || !e->pieces) return error_no_memory(err);
    TRY(error_prefix(err, read_options(e, is_engine, limit, err), "%s", text));
    if (e->search.hash_mb == 0) e->search.hash_mb = hash_mb_for(&e->limit);
    if (!is_engine && !e->net) {
        TRY(checkpoint_or_net_read(e->source, &e->owned_net, &e->step, err));
        e->net = e->owned_net;
    }
    e->fingerprint = fingerprint_of(e);
    return OK;
}

Status entrant_open_net(const Net *net, const char *text, const Limit *limit, Entrant **out,
                        Error *err) {
    *out = NULL;
    Entrant *entrant = calloc(1, sizeof *entrant);
    if (!entrant) return error_no_memory(err);
    entrant->net = net;
    const Status status = fill(entrant, text, limit, err);
    if (status == OK)
        *out = entrant;
    else
        entrant_close(entrant);
    return status;
}

Status entrant_open(const char *text, const Limit *limit, Entrant **out, Error *err) {
    return entrant_open_net(NULL, text, limit, out, err);
}

void entrant_close(Entrant *entrant) {
    if (!entrant) return;
    net_free(entrant->owned_net);
    free(entrant->text);
    free(entrant->pieces);
    free(entrant);
}

void entrants_name_apart(Entrant *const *entrants, int count) {
    for (int i = count - 1; i > 0; i--) {
        char *name = entrants[i]->name;
        int earlier = 0;
        for (int j = 0; j < i; j++) earlier += strcmp(entrants[j]->name, name) == 0;
        const size_t end = MIN(strlen(name), ENTRANT_NAME_SIZE - sizeof " (2147483647)");
        if (earlier) snprintf(name + end, ENTRANT_NAME_SIZE - end, " (%d)", earlier + 1);
    }
}
