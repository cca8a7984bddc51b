/* game_pgn.h: a refereed game as PGN, with the tags and score comments that other runners write. */
#pragma once
#include "base/buffer.h"
#include "match/referee.h"

/* `number` counts from 0: games 0 and 1 are rounds 1.1 and 1.2. */
MUST_CHECK Status game_pgn_write(Buffer *out, const Scoresheet *sheet, const Entrant *white,
                                 const Entrant *black, int64_t number, bool chess960, Error *err);
/* A hash of such a text's start, moves and result: the same for a game that is played again. */
uint64_t game_pgn_hash(const char *pgn);
