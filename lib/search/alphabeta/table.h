/* table.h: the transposition table that the threads share. An entry is one atomic word, so there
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
} TableEntry;

enum { TABLE_WAYS = 4 };

typedef struct {
    _Atomic uint64_t slots[TABLE_WAYS];
} TableBucket;

typedef struct {
    TableBucket *buckets;
    size_t count;
    unsigned generation;
} Table;

MUST_CHECK bool table_allocate(Table *table, size_t bytes);
void table_release(Table *table);
void table_clear(Table *table);
/* Starts a search, which makes what is stored older. */
void table_age(Table *table);
int table_permille_used(const Table *table);

static inline TableBucket *table_bucket(const Table *table, Hash hash) {
    return &table->buckets[((__uint128_t)hash * table->count) >> 64];
}

TableEntry table_probe(const Table *table, Hash hash, int ply);
void table_store(Table *table, Hash hash, int ply, TableEntry entry);

/* Whether the entry shows on which side of `threshold` the true score lies; ties go above. */
static inline bool entry_decides(TableEntry entry, int threshold) {
    return entry.bound & (entry.score >= threshold ? BOUND_LOWER : BOUND_UPPER);
}
