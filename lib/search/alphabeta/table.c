#include "search/alphabeta/table.h"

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
} Slot;

_Static_assert(sizeof(Slot) == sizeof(uint64_t), "a slot is read and written as one word");

bool table_allocate(Table *table, size_t bytes) {
    /* Probes land anywhere, so huge pages save a miss in address translation on most of them. */
    table->count = bytes / sizeof(TableBucket);
    table->buckets = memory_aligned(table->count, sizeof(TableBucket));
    table->generation = 0;
    return table->buckets != NULL;
}

void table_release(Table *table) { free(table->buckets); }

void table_clear(Table *table) {
    memset(table->buckets, 0, table->count * sizeof(TableBucket));
    table->generation = 0;
}

void table_age(Table *table) { table->generation = (table->generation + 1) % GENERATIONS; }

static Slot load_slot(TableBucket *bucket, int way) {
    return (Slot){atomic_load_explicit(&bucket->slots[way], memory_order_relaxed)};
}

static int age_of(const Table *table, Slot slot) {
    return (int)((table->generation - slot.generation) % GENERATIONS);
}

int table_permille_used(const Table *table) {
    int used = 0;
    for (int i = 0; i < 1000; i++) {
        const Slot slot = load_slot(&table->buckets[i / TABLE_WAYS], i % TABLE_WAYS);
        used += slot.bound != BOUND_NONE && age_of(table, slot) == 0;
    }
    return used;
}

static int shift_if_decisive(int score, int plies) {
    if (!score_is_decisive(score)) return score;
    return score > 0 ? score + plies : score - plies;
}

TableEntry table_probe(const Table *table, Hash hash, int ply) {
    TableBucket *bucket = table_bucket(table, hash);
    for (int way = 0; way < TABLE_WAYS; way++) {
        const Slot slot = load_slot(bucket, way);
        if (slot.key == (uint16_t)hash)
            return (TableEntry){slot.move, shift_if_decisive(slot.score, -ply), slot.depth,
                                (Bound)slot.bound, slot.was_pv};
    }
    return (TableEntry){0};
}

/* The position's own slot, an empty one, or else the shallowest and oldest. */
static int choose_way(const Table *table, TableBucket *bucket, uint16_t key) {
    int chosen = 0, least_worth = INT16_MAX;
    for (int way = 0; way < TABLE_WAYS; way++) {
        const Slot slot = load_slot(bucket, way);
        if (slot.key == key || slot.bound == BOUND_NONE) return way;
        const int worth = slot.depth - 4 * age_of(table, slot);
        if (worth >= least_worth) continue;
        least_worth = worth;
        chosen = way;
    }
    return chosen;
}

void table_store(Table *table, Hash hash, int ply, TableEntry entry) {
    TableBucket *bucket = table_bucket(table, hash);
    const uint16_t key = (uint16_t)hash;
    const int way = choose_way(table, bucket, key);
    const Slot old = load_slot(bucket, way);
    if (old.key == key) {
        const bool old_is_deeper = old.depth >= entry.depth + 4 && age_of(table, old) == 0;
        if (old_is_deeper && entry.bound != BOUND_EXACT) return;
        if (entry.move == MOVE_NONE) entry.move = old.move;
    }
    const Slot slot = {.key = key,
                       .move = entry.move,
                       .score = (int16_t)shift_if_decisive(entry.score, ply),
                       .depth = (uint8_t)entry.depth,
                       .bound = entry.bound,
                       .was_pv = entry.was_pv,
                       .generation = table->generation};
    atomic_store_explicit(&bucket->slots[way], slot.word, memory_order_relaxed);
}
