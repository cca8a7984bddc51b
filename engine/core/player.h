/* player.h: a net with a search over it, which is what every front end plays with. */
#pragma once
#include "base/options.h"
#include "search/search.h"

typedef struct {
    Net *net;
    Search *search;
} EnginePlayer;

/* As nets_open, with a warning for an NNUE that cannot run in integers. */
MUST_CHECK Status player_read_net(const char *net_name, Net **out, Error *err);
/* `net_name` is as that takes it. */
MUST_CHECK Status player_open(EnginePlayer *player, const char *net_name,
                              const SearchOptions *options, Error *err);
void player_close(EnginePlayer *player); /* Accepts a zeroed one. */
/* The net's own value of a board, for the mover, as alpha-beta takes it at a leaf. */
MUST_CHECK Status player_static_eval(const EnginePlayer *player, const Board *board,
                                     int *centipawns, Error *err);

/* --net and --option, for Command.shared_options. Like each --option, a later --net overrides one
 * that a wrapper script gave. */
extern const Option player_flags[];
const char *player_flag_net(void);
const OptionList *player_flag_settings(void);
/* Applies every --option. */
MUST_CHECK Status player_flag_options(SearchOptions *options, Error *err);
/* The same for a command that keeps its own list of NAME=VALUE. */
MUST_CHECK Status player_apply_settings(const OptionList *settings, SearchOptions *options,
                                        Error *err);
