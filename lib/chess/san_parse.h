/* san_parse.h: reads a move as people write it: SAN, long algebraic, UCI or figurines, with or
 * without capture and check marks. */
#pragma once
#include <stddef.h>

#include "base/error.h"
#include "chess/board.h"

/* Succeeds if exactly one legal move fits; the message says which way it failed. */
MUST_CHECK Status san_parse(const Board *board, const char *text, size_t length, Move *move,
                            Error *err);

/* The two halves of san_parse, for readers that remember the first for words seen before. */

typedef enum { SAN_MOVE, SAN_SHORT_CASTLE, SAN_LONG_CASTLE, SAN_NULL_MOVE } SanForm;

/* What a word says, apart from any board. */
typedef struct {
    uint8_t form;      /* A SanForm; the other fields are for SAN_MOVE. */
    uint8_t type;      /* NO_PIECE_TYPE if a whole from-square stands in for the letter. */
    uint8_t promotion; /* NO_PIECE_TYPE if none is named. */
    uint8_t to;
    Bitboard sources; /* The squares that the word lets the piece come from. */
} SanWord;

typedef enum { SAN_FITS, SAN_ILLEGAL, SAN_AMBIGUOUS } SanFit;

/* False if the text is not shaped like a move. */
bool san_read_word(const char *text, size_t length, SanWord *word);
SanFit san_resolve(const Board *board, const SanWord *word, Move *move);
