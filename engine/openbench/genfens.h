/* genfens.h: openings for OpenBench's data generation. */
#pragma once
#include "base/options.h"

extern const Command command_genfens;

/* OpenBench runs `ENGINE "genfens N seed S book FILE" "quit"`. Given that, this gives the same as
 * separate words, in memory that lasts; it leaves any other arguments alone. */
void genfens_split_arguments(int *argc, char ***argv);
