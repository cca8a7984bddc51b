/* move_input.h: a move as a person typed it. */
#pragma once
#include <stddef.h>

#include "chess/board.h"

/* Takes what san_parse takes. A failure says what is wrong in terms of the board:
 * "Nd5 is illegal: it exposes the king to the bishop on b4". */
MUST_CHECK Status move_input_read(const Board *board, const char *text, size_t length, Move *move,
                                  Error *err);

static inline const char *color_name(Color color) { return color == WHITE ? "White" : "Black"; }
