/* epd.h: reads one line of EPD, or a plain FEN. */
#pragma once
#include <stddef.h>

#include "base/error.h"
#include "chess/board.h"
#include "chess/span.h"

enum { EPD_MAX_MOVES = 32 };

typedef struct {
    Board board; /* With the counters of a six-field FEN, or of hmvc and fmvn. */
    Move best[EPD_MAX_MOVES], avoid[EPD_MAX_MOVES]; /* bm and am */
    size_t best_count, avoid_count;
    const char *operations; /* The rest of the line, inside the caller's string. */
} Epd;

MUST_CHECK Status epd_parse(const char *line, Epd *epd, Error *err);
/* Takes the next operation off *rest, which starts as `operations`. The operand loses its quotes.
 */
bool epd_next_operation(const char **rest, TextSpan *opcode, TextSpan *operand);
/* Copies the operand of an opcode such as "id" or "c0", without its quotes and cut to fit `size`.
 * False if the line has no such opcode. */
bool epd_operand(const Epd *epd, const char *opcode, char *value, size_t size);
