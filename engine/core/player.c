#include "engine/core/player.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "model/nnue.h"
#include "search/nets.h"
#include "search/value_stack.h"

Status player_read_net(const char *net_name, Net **out, Error *err) {
    TRY(nets_open(net_name, out, err));
    if (net_nnue_warning(*out)) log_warning("%s: %s", net_name, net_nnue_warning(*out));
    return OK;
}

static Status open_parts(EnginePlayer *player, const char *net_name, const SearchOptions *options,
                         Error *err) {
    TRY(player_read_net(net_name, &player->net, err));
    TRY(search_create(player->net, NULL, &player->search, err));
    search_set_options(player->search, options);
    return OK;
}

Status player_open(EnginePlayer *player, const char *net_name, const SearchOptions *options,
                   Error *err) {
    *player = (EnginePlayer){0};
    const Status status = open_parts(player, net_name, options, err);
    if (status != OK) player_close(player);
    return status;
}

void player_close(EnginePlayer *player) {
    search_free(player->search);
    net_free(player->net);
    *player = (EnginePlayer){0};
}

Status player_static_eval(const EnginePlayer *player, const Board *board, int *centipawns,
                          Error *err) {
    if (!player->net || !model_info(net_model(player->net))->has_value)
        return error_set(err, ERR_UNSUPPORTED, "there is no net with a value head here");
    ValueStack *stack;
    TRY(value_stack_open(player->net, NULL, "cpu", &stack, err));
    Sample sample;
    sample_from_board(&sample, board);
    stack->reset(stack, board, &sample);
    *centipawns = stack->evaluate(stack);
    const Status status = stack->status;
    if (status != OK) error_set(err, status, "%s", stack->error.message);
    value_stack_close(stack);
    return status;
}

static struct {
    const char *net;
    OptionList options;
} flags = {.net = NET_DEFAULT};

const Option player_flags[] = {
    {"net", 0, "NET", "An exported net, or the name of a shipped one (default nnue)",
     OPTION_TEXT(&flags.net), .keeps_last = true},
    {"option", 0, "NAME=VALUE", "Set a UCI option, such as Search=puct; may be repeated",
     OPTION_LIST(&flags.options)},
    {0},
};

const char *player_flag_net(void) { return flags.net; }

const OptionList *player_flag_settings(void) { return &flags.options; }

Status player_flag_options(SearchOptions *options, Error *err) {
    return player_apply_settings(&flags.options, options, err);
}

Status player_apply_settings(const OptionList *settings, SearchOptions *options, Error *err) {
    for (size_t i = 0; i < settings->count; i++) {
        const char *setting = settings->items[i], *equals = strchr(setting, '=');
        if (!equals) return error_set(err, ERR_USAGE, "--option %s: expected NAME=VALUE", setting);
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(equals - setting), setting);
        TRY(search_options_set(options, name, equals + 1, err));
    }
    return OK;
}
