/* own_input.h: keeps a command from writing over what it reads. options_parse calls this for every
 * output and input of a command line, so a command need only call it for inputs named elsewhere. */
#pragma once
#include "base/error.h"

/* What the command does to the files of an output that is a folder. */
typedef enum { DISCARDS_NOTHING, DISCARDS_SHARDS, DISCARDS_CHECKPOINTS } Discards;

/* ERR_USAGE if writing `output` would destroy `input` or a part of it, by whatever links or names
 * they are reached. That is so when the output is
 *   - the input, or a file named inside it, as in "net.safetensors,nodes=1" or "EvalFile=a.nnue";
 *   - a file that the input, a folder, is made of. A report or a dump may lie beside those;
 *   - a folder whose discarded files are or include the input.
 * The input "-" is standard input. */
MUST_CHECK Status refuse_own_input(const char *output, const char *input, Discards discards,
                                   Error *err);
