/* helper.h: commands that another program carries out, as git does, so that their libraries are
 * neither needed to build nor loaded to run the rest.
 *
 * A helper lives in libexec/plykiln. Its main() is program_main() under its parent's name, with its
 * commands under their whole names, so it takes the parent's arguments as they are. */
#pragma once
#include <stdio.h>

#include "base/options.h"

/* Arguments that make any program print its commands alone, as --help lists them or in roff. */
#define HELPER_LIST_PART "--list-part"
#define HELPER_MANUAL_PART "--manual-part"

/* Replaces this process with the command's helper. `arguments` follows the program's name and ends
 * with NULL. Returns only on failure, saying what to install if the helper was not built. */
MUST_CHECK Status helper_exec(const Program *program, const Command *command, char **arguments,
                              Error *err);
/* Runs the helper with one argument, and its output going to `out`. False if it is not there, or
 * fails. */
bool helper_print(FILE *out, const Command *command, const char *argument);
