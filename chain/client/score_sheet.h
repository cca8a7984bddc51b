/* score_sheet.h: a game's public moves, from the chain's events. */
#pragma once
#include "chain/client/position.h"
#include "chain/client/session.h"
#include "chess/game.h"

/* Start from a zeroed one, and release it with game_free(&sheet.game). */
typedef struct {
    Game game;
    uint64_t block; /* That of the last move. */
} ScoreSheet;

/* Brings it to the record's position. Reads only the blocks since its last move, unless the chain
 * has been reorganised under it. */
MUST_CHECK Status score_sheet_update(ScoreSheet *sheet, Session *s, Contract contract,
                                     const PublicRecord *record, Error *err);

/* An object with "plies", "moves" (UCI), "fen", "result" and "ending". */
json_t *score_sheet_json(const ScoreSheet *sheet, const PublicRecord *record);
