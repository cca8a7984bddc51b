#include "search/alphabeta/history.h"

#include <stdlib.h>

enum { CORRECTION_LIMIT = 1024, CORRECTION_UNITS_A_CENTIPAWN = 24 };

/* The nearer a score is to the limit the less it gains, so old lessons fade. */
static void nudge(int16_t *score, int bonus, int limit) {
    *score = (int16_t)(*score + bonus - *score * abs(bonus) / limit);
}

void history_reward(History *h, ContinuationRows context, const Board *b, Move m, int bonus) {
    const Square from = move_from(m), to = move_to(m);
    const Piece piece = b->squares[from];
    if (move_is_noisy(b, m)) {
        nudge(&h->noisy[move_captured(b, m)].scores[piece][to], bonus, HISTORY_LIMIT);
        return;
    }
    nudge(&h->quiet[b->side][from][to], bonus, HISTORY_LIMIT);
    nudge(&context.recent[0]->scores[piece][to], bonus, HISTORY_LIMIT);
    nudge(&context.recent[1]->scores[piece][to], bonus, HISTORY_LIMIT);
}

static size_t correction_slot(const Board *b, int part) {
    const Bitboard pawns = b->by_type[PAWN];
    const Bitboard key =
        part == 0 ? pawns + 3 * (pawns & b->by_color[WHITE]) : b->by_color[part - 1] & ~pawns;
    return (((key ^ key >> 29) * UINT64_C(0x9E3779B97F4A7C15)) >> 40) % CORRECTION_SLOTS;
}

int history_correction(const History *h, const Board *b) {
    int sum = 0;
    for (int part = 0; part < 3; part++)
        sum += h->corrections[b->side][part][correction_slot(b, part)];
    return sum / CORRECTION_UNITS_A_CENTIPAWN;
}

void history_learn_error(History *h, const Board *b, int error, int depth) {
    const int bonus = CLAMP(error * depth / 6, -CORRECTION_LIMIT / 4, CORRECTION_LIMIT / 4);
    for (int part = 0; part < 3; part++)
        nudge(&h->corrections[b->side][part][correction_slot(b, part)], bonus, CORRECTION_LIMIT);
}
