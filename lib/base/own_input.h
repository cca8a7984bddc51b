/* own_input.h: keeps a command from writing over what it reads. options_parse calls this for every
 * output and input of a command line, so a command need only call it for inputs named elsewhere. */
#pragma once
#include <stdbool.h>

#include "base/error.h"

/* ERR_USAGE if writing `output` would destroy `input` or a part of it, by whatever links or names
 * they are reached. That is so when the output is
 *   - the input, or a file named inside it, as in "net.safetensors,nodes=1" or "EvalFile=a.nnue";
 *   - a file that the input, a folder, is made of. A report or a dump may lie beside those;
 *   - with `force`, a folder whose stored files are or include the input.
 * The input "-" is standard input. */
MUST_CHECK Status refuse_own_input(const char *output, const char *input, bool force, Error *err);
