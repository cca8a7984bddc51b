/* roster.h: the nets that a server has loaded. Requests know them by name, never by path. */
#pragma once
#include "base/options.h"
#include "model/net.h"

enum { ROSTER_MAX_NETS = 16, NET_NAME_SIZE = 48 };

typedef struct {
    char name[NET_NAME_SIZE];
    Net *net;
    ModelInfo info;
} RosterEntry;

typedef struct {
    RosterEntry entries[ROSTER_MAX_NETS]; /* The first is the default. */
    int count;
} Roster;

/* Loads each [NAME=]NET into a zeroed roster, then the built-in nets whose names are still free.
 * Call roster_free even after a failure. */
MUST_CHECK Status roster_load(Roster *roster, const OptionList *specs, Error *err);
void roster_free(Roster *roster);
int roster_find(const Roster *roster, const char *name); /* An index, or -1. */
