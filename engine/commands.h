/* commands.h: the subcommands of plykiln-engine. */
#pragma once
#include "base/options.h"

extern const Command command_uci, command_bench, command_selfplay, command_play, command_serve;
