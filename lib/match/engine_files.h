/* engine_files.h: tells a rebuilt engine, or one with a new net, from the one that began a match.
 */
#pragma once
#include "match/entrant.h"

/* A hash of the engine's program, and of each net that its arguments and options name. Nets are
 * known by their suffixes: other files, such as logs, change without changing how it plays. */
uint64_t engine_files_fingerprint(const Entrant *engine);
