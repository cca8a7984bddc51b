/* cache.h: the net's answers by position, so that a transposition costs no forward pass. The moves
 * that led to a position are not part of its key. */
#pragma once
#include "chess/zobrist.h"
#include "search/puct/tree.h"

enum { CACHE_MAX_MOVES = 87 }; /* Makes an entry three cache lines. */

typedef struct {
    Hash hash;
    float value, draw;
    uint16_t move_count;
    uint16_t priors[CACHE_MAX_MOVES];
} CacheEntry;

typedef struct {
    CacheEntry *entries;
    size_t count;
    Hash salt; /* Changing it empties the cache without touching its memory. */
} Cache;

MUST_CHECK bool cache_allocate(Cache *cache, size_t bytes);
void cache_release(Cache *cache);
void cache_clear(Cache *cache);

/* Keeps the priors of the node's edges, with its value and probability of a draw. */
void cache_store(Cache *cache, Hash hash, const TreeNode *node, float value, float draw);
/* If the position is there, gives them back. */
bool cache_load(const Cache *cache, Hash hash, TreeNode *node, float *value, float *draw);
