/* pgn_unread.h: what looked like a label in a game, but was not read. */
#pragma once
#include "chess/span.h"

typedef enum {
    UNREAD_RESULT,
    UNREAD_EVAL,
    UNREAD_EVAL_UNIT, /* It could be pawns or centipawns. */
    UNREAD_EVAL_SIDE, /* It could be from either side. */
    UNREAD_CLOCK,
    UNREAD_MOVE, /* A best move, or one with visits. */
    UNREAD_COMMAND,
    /* Not in PGN. */
    UNREAD_RATING,
    UNREAD_COLUMN,
    UNREAD_OPCODE,
    UNREAD_ENDING, /* The file stops without the last game's closing result. */
    UNREAD_KINDS
} UnreadKind;

/* Zero `kinds` to empty it. */
typedef struct {
    unsigned kinds; /* A bit for each one that the arrays speak of. */
    unsigned count[UNREAD_KINDS];
    TextSpan first[UNREAD_KINDS];
} PgnUnread;

static inline void unread_add(PgnUnread *unread, UnreadKind kind, TextSpan text, unsigned count) {
    if (!(unread->kinds >> kind & 1)) {
        unread->first[kind] = text;
        unread->count[kind] = 0;
    }
    unread->kinds |= 1u << kind;
    unread->count[kind] += count;
}
