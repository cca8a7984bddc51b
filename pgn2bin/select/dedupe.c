#include "pgn2bin/select/dedupe.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/rng.h"

enum { BUCKET_MARKS = 16 };

Status dedupe_open(Dedupe *dedupe, size_t bytes, Error *err) {
    *dedupe = (Dedupe){.buckets = MAX(bytes / (BUCKET_MARKS * sizeof(uint32_t)), 1)};
    dedupe->marks = calloc(dedupe->buckets * BUCKET_MARKS, sizeof(uint32_t));
    return dedupe->marks ? OK : error_no_memory(err);
}

void dedupe_close(Dedupe *dedupe) { free(dedupe->marks); }

/* A game goes into the emptier of two buckets, which keeps them level until nearly all are full. */
bool dedupe_seen(Dedupe *dedupe, uint64_t hash) {
    if (!dedupe->marks) return false;
    const uint32_t mark = MAX((uint32_t)hash, 1);
    Rng rng = {hash};
    uint32_t *emptier = NULL;
    int least = BUCKET_MARKS + 1;
    for (int choice = 0; choice < 2; choice++) {
        uint32_t *bucket = dedupe->marks + rng_below(&rng, dedupe->buckets) * BUCKET_MARKS;
        int used = 0;
        for (; used < BUCKET_MARKS && bucket[used] != 0; used++)
            if (bucket[used] == mark) return true;
        if (used >= least) continue;
        emptier = bucket;
        least = used;
    }
    if (least == BUCKET_MARKS && !dedupe->has_forgotten)
        log_warning("the memory for --dedupe is nearly full, so some duplicates may stay; raise "
                    "--dedupe-memory");
    dedupe->has_forgotten |= least == BUCKET_MARKS;
    emptier[least < BUCKET_MARKS ? (uint64_t)least : rng_below(&rng, BUCKET_MARKS)] = mark;
    return false;
}
