/* entrant.h: who plays: a net or a UCI engine, with its options. Once open it does not change, and
 * each thread makes a Player (player.h) of it. */
#pragma once
#include "match/limit.h"
#include "model/net.h"
#include "search/options.h"

enum { ENTRANT_MAX_OPTIONS = 64, ENTRANT_NAME_SIZE = 200 };

typedef struct {
    const char *name, *value;
} EntrantOption;

typedef struct {
    char name[ENTRANT_NAME_SIZE];
    char *text;           /* As the user gave it. */
    const char *source;   /* The net's path or the engine's command. */
    const Net *net;       /* NULL for a UCI engine. */
    int64_t step;         /* Of a checkpoint; otherwise -1. */
    uint64_t fingerprint; /* Of the text and the net's weights. */
    Limit limit;
    SearchOptions search;           /* For a net. */
    bool has_settings;              /* Any option but a name. */
    bool has_elo, has_limit_switch; /* Whether it was given UCI_Elo, and UCI_LimitStrength. */
    EntrantOption options[ENTRANT_MAX_OPTIONS]; /* For an engine. */
    int option_count;
    char *pieces;
    Net *owned_net;
} Entrant;

/* `text` is NET or uci:COMMAND, then any ",Option=value". The options name, nodes, depth, movetime
 * and tc are the runner's own, and a limit among them replaces `limit`. Only a comma that is
 * followed by "Option=" divides. Reads checkpoints, so call it from one thread at a time. */
MUST_CHECK Status entrant_open(const char *text, const Limit *limit, Entrant **out, Error *err);
/* The same for a net in memory, which must outlive the entrant. `text` starts with any label. */
MUST_CHECK Status entrant_open_net(const Net *net, const char *text, const Limit *limit,
                                   Entrant **out, Error *err);
void entrant_close(Entrant *entrant); /* Accepts NULL. */

/* The length of such a text up to its first option. */
size_t entrant_source_length(const char *text);
/* Adds " (2)" and so on to a name that an earlier entrant has. */
void entrants_name_apart(Entrant *const *entrants, int count);
