/* help.h: --help, man pages and shell completion, all written from the command tables. */
#pragma once
#include <stdio.h>

#include "base/buffer.h"
#include "base/options.h"

void help_spell_option(Buffer *out, const Option *option); /* "-o, --out DIR" */
void help_spell_usage(Buffer *out, const Program *program, const Command *command);

/* One command's usage, options and example. The unnamed command also lists the others. */
void help_print_command(FILE *out, const Program *program, const Command *command);
/* The commands whose names start with prefix ("" for all). */
void help_print_overview(FILE *out, const Program *program, const char *prefix);

void help_print_manual(FILE *out, const Program *program);

/* The commands alone, with no heading: what a helper adds to its program's list and man page. */
void help_print_list_part(FILE *out, const Program *program, const char *prefix);
void help_print_manual_part(FILE *out, const Program *program);

#define COMPLETE_FILES ":files"
/* What the last word may become, one a line, and COMPLETE_FILES if it may name a file. `command` is
 * the one that the words before it name, or NULL. */
void help_print_completions(FILE *out, const Program *program, const Command *command, int count,
                            char **words);
