/* tt.h: the transposition table that the threads share. An entry is one atomic word, so there
 * are no locks and no torn entries. It holds only part of the hash: check its move before use. */
#pragma once
#include <stdatomic.h>

#include "chess/zobrist.h"
#include "search/alphabeta/score.h"

typedef enum { BOUND_NONE, BOUND_UPPER, BOUND_LOWER, BOUND_EXACT } Bound;

/* All zero for a position that is not there. */
typedef struct {
    Move move;
    int score, depth;
    Bound bound;
    bool was_pv;
} TtEntry;

enum { TT_WAYS = 4 };

typedef struct {
    _Atomic uint64_t slots[TT_WAYS];
} TtBucket;

typedef struct {
    TtBucket *buckets;
    size_t count;
    unsigned generation;
} TranspositionTable;

MUST_CHECK bool tt_allocate(TranspositionTable *tt, size_t bytes);
void tt_release(TranspositionTable *tt);
void tt_clear(TranspositionTable *tt);
/* Starts a search, which makes what is stored older. */
void tt_age(TranspositionTable *tt);
int tt_permille_used(const TranspositionTable *tt);

static inline TtBucket *tt_bucket(const TranspositionTable *tt, Hash hash) {
    return &tt->buckets[((__uint128_t)hash * tt->count) >> 64];
}

TtEntry tt_probe(const TranspositionTable *tt, Hash hash, int ply);
void tt_store(TranspositionTable *tt, Hash hash, int ply, TtEntry entry);

/* Whether the entry shows on which side of `threshold` the true score lies; ties go above. */
static inline bool entry_decides(TtEntry entry, int threshold) {
    return entry.bound & (entry.score >= threshold ? BOUND_LOWER : BOUND_UPPER);
}
