#include "pgn2bin/select/balance.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

void balance_free(Balance *balance) {
    for (size_t i = 0; i < balance->band_count; i++) free(balance->bands[i].ranks);
    free(balance->bands);
}

static BandDraw *band_of(const Balance *balance, const GameInfo *info) {
    return &balance->bands[(info->elo[WHITE] + info->elo[BLACK]) / (2 * balance->width)];
}

static void push(BandDraw *band, uint64_t rank) {
    size_t at = band->count++;
    for (; at > 0 && band->ranks[(at - 1) / 2] < rank; at = (at - 1) / 2)
        band->ranks[at] = band->ranks[(at - 1) / 2];
    band->ranks[at] = rank;
}

static void replace_highest(BandDraw *band, uint64_t rank) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < band->count; at = child) {
        child += child + 1 < band->count && band->ranks[child + 1] > band->ranks[child];
        if (band->ranks[child] <= rank) break;
        band->ranks[at] = band->ranks[child];
    }
    band->ranks[at] = rank;
}

Status balance_offer(Balance *balance, const GameInfo *info, uint64_t rank, bool *is_drawn,
                     Error *err) {
    if (!balance->bands) {
        const size_t count = UINT16_MAX / (size_t)balance->width + 1;
        if (!(balance->bands = calloc(count, sizeof *balance->bands))) return error_no_memory(err);
        balance->band_count = count;
    }
    assert(balance->quota > 0);
    BandDraw *band = band_of(balance, info);
    *is_drawn = band->count < balance->quota || rank < band->ranks[0];
    if (band->count < balance->quota) {
        TRY(array_reserve(&band->ranks, &band->capacity, band->count + 1, sizeof rank, err));
        push(band, rank);
    } else if (*is_drawn) {
        replace_highest(band, rank);
    }
    return OK;
}

bool balance_keeps(Balance *balance, const GameInfo *info, uint64_t rank) {
    BandDraw *band = band_of(balance, info);
    if (rank != band->ranks[0]) return rank < band->ranks[0];
    if (band->ties == 0) { /* Copies of a game have one rank. */
        band->ties = 1;
        for (size_t i = 0; i < band->count; i++) band->ties += band->ranks[i] == rank;
    }
    if (band->ties == 1) return false;
    band->ties--;
    return true;
}
