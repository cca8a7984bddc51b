#include "engine/player.h"

#include <stdio.h>
#include <string.h>

Status player_open(Player *player, const char *net_name, const SearchOptions *options, Error *err) {
    *player = (Player){0};
    Status status = net_read(net_name, &player->net, err);
    if (status == OK) status = search_create(player->net, NULL, &player->search, err);
    if (status == OK)
        search_set_options(player->search, options);
    else
        player_close(player);
    return status;
}

void player_close(Player *player) {
    search_free(player->search);
    net_free(player->net);
    *player = (Player){0};
}

static struct {
    const char *net;
    OptionList options;
} flags;

const Option player_flags[] = {
    {"net", 0, "NET", "The exported net to play with", OPTION_TEXT(&flags.net)},
    {"option", 0, "NAME=VALUE", "Set a UCI option, such as Search=puct; may be repeated",
     OPTION_LIST(&flags.options)},
    {0},
};

const char *player_flag_net(void) { return flags.net; }

Status player_flag_options(const Invocation *call, SearchOptions *options, Error *err) {
    if (call->threads_given) options->threads = call->threads;
    for (size_t i = 0; i < flags.options.count; i++) {
        const char *setting = flags.options.items[i], *equals = strchr(setting, '=');
        if (!equals) return error_set(err, ERR_USAGE, "--option %s: expected NAME=VALUE", setting);
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(equals - setting), setting);
        TRY(search_options_set(options, name, equals + 1, err));
    }
    return OK;
}
