#include "engine/serve/roster.h"

#include <string.h>

#include "base/file.h"
#include "search/nets.h"

int roster_find(const Roster *roster, const char *name) {
    for (int i = 0; i < roster->count; i++)
        if (strcmp(roster->entries[i].name, name) == 0) return i;
    return -1;
}

/* Returns the NET of [NAME=]NET. A file's own name may hold an equals sign. */
static const char *split_spec(const char *spec, char name[NET_NAME_SIZE]) {
    const char *equals = strchr(spec, '=');
    if (equals && equals > spec && !path_exists(spec) &&
        !memchr(spec, '/', (size_t)(equals - spec))) {
        snprintf(name, NET_NAME_SIZE, "%.*s", (int)(equals - spec), spec);
        return equals + 1;
    }
    const char *base = path_basename(spec), *dot = strrchr(base, '.');
    snprintf(name, NET_NAME_SIZE, "%.*s",
             (int)(dot && dot > base ? (size_t)(dot - base) : strlen(base)), base);
    return spec;
}

static Status add_net(Roster *roster, const char *spec, Error *err) {
    if (roster->count == ROSTER_MAX_NETS)
        return error_set(err, ERR_USAGE, "at most %d nets can be served, built-in ones included",
                         ROSTER_MAX_NETS);
    RosterEntry *entry = &roster->entries[roster->count];
    const char *source = split_spec(spec, entry->name);
    if (roster_find(roster, entry->name) >= 0)
        return error_set(err, ERR_USAGE, "two nets are called '%s'; use --net NAME=%s", entry->name,
                         source);
    TRY(nets_open(source, &entry->net, err));
    entry->info = *model_info(net_model(entry->net));
    roster->count++;
    return OK;
}

Status roster_load(Roster *roster, const OptionList *specs, Error *err) {
    for (size_t i = 0; i < specs->count; i++) TRY(add_net(roster, specs->items[i], err));
    for (int i = 0; nets_builtin_name(i); i++)
        if (roster_find(roster, nets_builtin_name(i)) < 0)
            TRY(add_net(roster, nets_builtin_name(i), err));
    return OK;
}

void roster_free(Roster *roster) {
    while (roster->count > 0) net_free(roster->entries[--roster->count].net);
}
