/* commands.h: the subcommands of plykiln-eval, each in the file of its name. */
#pragma once
#include "base/options.h"

extern const Command command_accuracy, command_predict, command_match, command_puzzles,
    command_report, command_stats, command_tournament;
