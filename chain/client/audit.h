/* audit.h: replays a player's choices in a finished game, from a net and the opened seed. */
#pragma once
#include "chain/client/chooser.h"
#include "chain/client/seat.h"

typedef struct {
    ChooserOptions chooser;
    /* The player used an encrypted net, whose outputs carry noise. A move then also passes if it
     * would be chosen with `tolerance` more probability or, for a net without a policy, value. */
    bool was_encrypted;
    float tolerance;
} AuditOptions;

typedef struct {
    int exact, near, different;
} AuditCounts;

/* Adds to the counts, and an object to `differences` for each move that does not pass. The seat
 * has been refreshed. */
MUST_CHECK Status audit_side(Seat *seat, Color side, const AuditOptions *options,
                             AuditCounts *counts, json_t *differences, Error *err);
