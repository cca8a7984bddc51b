/* pgn_comment.h: the labels in a game's comments. Private to pgn_moves.c. */
#pragma once
#include "chess/pgn_evals.h"
#include "chess/pgn_fields.h"

typedef struct {
    EvalConventions stated;
    PgnUnread *unread;
    TextSpan first_move, first_short_clock;
    unsigned short_clocks; /* Such as "1:30", which may be hours and minutes. */
    bool shows_seconds;    /* Some clock shows that they are minutes and seconds. */
    GameEvals evals;
} CommentReader;

void comments_begin(CommentReader *reader, const PgnTags *tags, PgnUnread *unread);
/* Reads a comment that follows the game's moves so far. */
void comments_read(CommentReader *reader, GameRecord *game, TextSpan comment);
/* Settles what only the whole game shows: units, sides, and whether the moves named are legal. */
void comments_end(CommentReader *reader, GameRecord *game);
