/* commands.h: the commands of plykiln-pgn2bin. */
#pragma once
#include "base/options.h"

extern const Command command_convert, command_info, command_verify, command_merge, command_dump,
    command_label;
