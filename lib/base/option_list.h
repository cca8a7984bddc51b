/* option_list.h: all that one command takes, as the parser, --help, the man page and completion
 * see it. Private to lib/base. */
#pragma once
#include "base/options.h"

enum { COMMAND_MAX_OPTIONS = 128, COMMON_OPTION_COUNT = 6 };

/* It points into itself, so is never copied. */
typedef struct {
    const Option *items[COMMAND_MAX_OPTIONS]; /* In the order to show them. */
    int count;
    Option common[COMMON_OPTION_COUNT + 1];
    Invocation call; /* The common options store to these two. */
    int64_t threads;
} CommandOptions;

/* The command's own options come first, and hide a common one of the same name. --help and
 * --version have no target, as program_main answers them before anything is parsed. */
void options_list(const Command *command, CommandOptions *out);

/* The index of the option that an argument names, or -1. *attached is the value in "--name=value"
 * or "-ovalue", or NULL. */
int options_find(const CommandOptions *options, const char *argument, const char **attached);
