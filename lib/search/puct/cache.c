#include "search/puct/cache.h"

#include <stdlib.h>

#include "base/rng.h"

bool cache_allocate(Cache *cache, size_t bytes) {
    cache->count = bytes / sizeof(CacheEntry);
    cache->entries = calloc(cache->count, sizeof(CacheEntry));
    return cache->entries != NULL;
}

void cache_release(Cache *cache) { free(cache->entries); }
void cache_clear(Cache *cache) { cache->salt = rng_mix(cache->salt + 1); }

void cache_store(Cache *cache, Hash hash, const TreeNode *node, float value, float draw) {
    if (node->edge_count > CACHE_MAX_MOVES) return;
    CacheEntry *entry = &cache->entries[hash % cache->count];
    *entry = (CacheEntry){hash ^ cache->salt, value, draw, node->edge_count};
    for (int i = 0; i < node->edge_count; i++) entry->priors[i] = node->edges[i].prior;
}

bool cache_load(const Cache *cache, Hash hash, TreeNode *node, float *value, float *draw) {
    const CacheEntry *entry = &cache->entries[hash % cache->count];
    if (entry->hash != (hash ^ cache->salt) || entry->move_count != node->edge_count) return false;
    for (int i = 0; i < node->edge_count; i++) node->edges[i].prior = entry->priors[i];
    *value = entry->value;
    *draw = entry->draw;
    return true;
}
