/* match_args.h: the options of every command that has players think: limits, device, concurrency.
 */
#pragma once
#include "base/options.h"
#include "match/arena.h"
#include "match/skips.h"

typedef struct {
    Limit limit;
    const char *time_control, *device;
    int64_t concurrency;
    double timeout_s;
} MatchArgs;
extern MatchArgs match_args;

// clang-format off
#define SEARCH_LIMIT_OPTIONS \
    {"nodes", 0, "N", "Nodes a move", OPTION_INT(&match_args.limit.nodes, 1, LIMIT_MAX_NODES)}, \
    {"depth", 0, "N", "Depth of each search", \
     OPTION_INT(&match_args.limit.depth, 1, LIMIT_MAX_DEPTH)}, \
    {"movetime", 0, "MS", "Time a move", \
     OPTION_INT(&match_args.limit.movetime_ms, 1, LIMIT_MAX_MS)}, \
    {"concurrency", 0, "N", "Boards at once (default: one a thread, or enough to fill batches)", \
     OPTION_INT(&match_args.concurrency, 1, ARENA_MAX_CONCURRENCY)}, \
    {"device", 0, "auto|cpu|cuda", "Where nets run (default auto)", \
     OPTION_TEXT(&match_args.device)}, \
    {"timeout", 0, "TIME", "For an engine's answer, where no time limit says: 30s, 5m", \
     OPTION_DURATION(&match_args.timeout_s)}
// clang-format on

#define PLAYER_HELP                                                                       \
    "PLAYER is a net, a checkpoint or uci:COMMAND, then any ,Option=value. The options\n" \
    "nodes, depth, movetime and tc give a player its own limit, and name gives it a name."

/* From here on, SIGINT and SIGTERM cancel the games in place of ending the program. */
PlayOptions play_options_from_args(const Invocation *call);
/* Fails if one of them has come. */
MUST_CHECK Status check_not_interrupted(Error *err);
/* `things` is what the file holds: "openings". */
void warn_of_skips(const Skips *skips, const char *things);
