/* commands.h: the `fhe` subcommands of plykiln-engine. */
#pragma once
#include "base/options.h"

extern const Command command_fhe_describe, command_fhe_keygen, command_fhe_encrypt,
    command_fhe_infer, command_fhe_decrypt, command_fhe_check, command_fhe_client;
