/* pgn_moves.h: replays a game's movetext into a record. A parser belongs to one thread at a time.
 */
#pragma once
#include "chess/pgn_scan.h"
#include "chess/pgn_unread.h"
#include "chess/record.h"
#include "chess/score.h"

typedef enum {
    PGN_SOUND,
    PGN_OTHER_VARIANT,
    PGN_BAD_FEN,
    PGN_BAD_TEXT,
    PGN_ILLEGAL_MOVE,
    PGN_AMBIGUOUS_MOVE,
    PGN_NULL_MOVE,
    PGN_UNCLOSED,  /* A comment or a variation. */
    PGN_TOO_LARGE, /* Over a limit on text, plies or nesting. */
} PgnFault;

typedef struct {
    PgnFault fault;
    const char *where; /* In the text, if there is a fault; `cause` then says what it is. */
    Error cause;
    bool ends_on_board;    /* In a mate or stalemate. Only known for a game with a result. */
    bool result_corrected; /* The result denied that. */
    PgnUnread unread;
} PgnVerdict;

typedef struct PgnParser PgnParser;

PgnParser *pgn_parser_create(void); /* NULL without memory. Release it with free(). */
void pgn_parser_set_conventions(PgnParser *parser, EvalConventions stated);

/* Reads the game whose tags were just read, and leaves the cursor after it, sound or not. `info` is
 * what the tags say; the result at the end of the moves stands in for a missing one. */
void pgn_parse_game(PgnParser *parser, PgnCursor *cursor, const PgnTags *tags, const GameInfo *info,
                    GameRecord *game, PgnVerdict *verdict);
