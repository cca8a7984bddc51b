/* san_parse.h: reads a move as people write it: SAN, long algebraic, UCI or figurines, with or
 * without capture and check marks. */
#pragma once
#include <stddef.h>

#include "base/error.h"
#include "chess/board.h"

/* Succeeds if exactly one legal move fits; the message says which way it failed. */
MUST_CHECK Status san_parse(const Board *board, const char *text, size_t length, Move *move,
                            Error *err);
