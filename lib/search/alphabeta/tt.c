#include "search/alphabeta/tt.h"

#include <string.h>

#include "base/memory.h"

enum { GENERATIONS = 32 };

typedef union {
    uint64_t word;
    struct {
        uint16_t key;
        Move move;
        int16_t score; /* Mates count from this position, not from the root. */
        uint8_t depth;
        unsigned bound : 2, was_pv : 1, generation : 5;
    };
} TtSlot;

_Static_assert(sizeof(TtSlot) == sizeof(uint64_t), "a slot is read and written as one word");

bool tt_allocate(TranspositionTable *tt, size_t bytes) {
    /* Probes land anywhere, so huge pages save a miss in address translation on most of them. */
    tt->count = bytes / sizeof(TtBucket);
    tt->buckets = memory_aligned(tt->count, sizeof(TtBucket));
    tt->generation = 0;
    return tt->buckets != NULL;
}

void tt_release(TranspositionTable *tt) { free(tt->buckets); }

void tt_clear(TranspositionTable *tt) {
    memset(tt->buckets, 0, tt->count * sizeof(TtBucket));
    tt->generation = 0;
}

void tt_age(TranspositionTable *tt) { tt->generation = (tt->generation + 1) % GENERATIONS; }

static TtSlot load_slot(TtBucket *bucket, int way) {
    return (TtSlot){atomic_load_explicit(&bucket->slots[way], memory_order_relaxed)};
}

static int age_of(const TranspositionTable *tt, TtSlot slot) {
    return (int)((tt->generation - slot.generation) % GENERATIONS);
}

int tt_permille_used(const TranspositionTable *tt) {
    int used = 0;
    for (int i = 0; i < 1000; i++) {
        const TtSlot slot = load_slot(&tt->buckets[i / TT_WAYS], i % TT_WAYS);
        used += slot.bound != BOUND_NONE && age_of(tt, slot) == 0;
    }
    return used;
}

static int shift_if_decisive(int score, int plies) {
    if (!score_is_decisive(score)) return score;
    return score > 0 ? score + plies : score - plies;
}

TtEntry tt_probe(const TranspositionTable *tt, Hash hash, int ply) {
    TtBucket *bucket = tt_bucket(tt, hash);
    for (int way = 0; way < TT_WAYS; way++) {
        const TtSlot slot = load_slot(bucket, way);
        if (slot.key == (uint16_t)hash)
            return (TtEntry){slot.move, shift_if_decisive(slot.score, -ply), slot.depth,
                             (Bound)slot.bound, slot.was_pv};
    }
    return (TtEntry){0};
}

/* The position's own slot, an empty one, or else the shallowest and oldest. */
static int choose_way(const TranspositionTable *tt, TtBucket *bucket, uint16_t key) {
    int chosen = 0, least_worth = INT16_MAX;
    for (int way = 0; way < TT_WAYS; way++) {
        const TtSlot slot = load_slot(bucket, way);
        if (slot.key == key || slot.bound == BOUND_NONE) return way;
        const int worth = slot.depth - 4 * age_of(tt, slot);
        if (worth >= least_worth) continue;
        least_worth = worth;
        chosen = way;
    }
    return chosen;
}

void tt_store(TranspositionTable *tt, Hash hash, int ply, TtEntry entry) {
    TtBucket *bucket = tt_bucket(tt, hash);
    const uint16_t key = (uint16_t)hash;
    const int way = choose_way(tt, bucket, key);
    const TtSlot old = load_slot(bucket, way);
    if (old.key == key) {
        const bool old_is_deeper = old.depth >= entry.depth + 4 && age_of(tt, old) == 0;
        if (old_is_deeper && entry.bound != BOUND_EXACT) return;
        if (entry.move == MOVE_NONE) entry.move = old.move;
    }
    const TtSlot slot = {.key = key,
                         .move = entry.move,
                         .score = (int16_t)shift_if_decisive(entry.score, ply),
                         .depth = (uint8_t)entry.depth,
                         .bound = entry.bound,
                         .was_pv = entry.was_pv,
                         .generation = tt->generation};
    atomic_store_explicit(&bucket->slots[way], slot.word, memory_order_relaxed);
}
