/* commands.h: the commands of plykiln-train. */
#pragma once
#include "base/options.h"

extern const Command command_train, command_export, command_import, command_info, command_bench;
