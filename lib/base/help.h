/* help.h: --help, written from the command tables. */
#pragma once
#include <stdio.h>

#include "base/options.h"

/* One command's usage, options and example. The unnamed command also lists the others. */
void help_print_command(FILE *out, const Program *program, const Command *command);
/* The commands whose names start with prefix ("" for all). */
void help_print_overview(FILE *out, const Program *program, const char *prefix);
