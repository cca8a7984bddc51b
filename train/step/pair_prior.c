#include "train/step/pair_prior.h"

#include <stdlib.h>

#include "base/macros.h"
#include "chess/attacks.h"

enum { PATTERNS = 8, FADE_STEPS = 12 };

static Bitboard squares_watched(int head, Square from) {
    switch (head % PATTERNS) {
    case 0: return attacks_rook(from, 0);
    case 1: return attacks_bishop(from, 0);
    case 2: return attacks_knight(from);
    case 3: return attacks_king(from);
    case 4: return attacks_rook(from, 0) & bb_file(square_file(from));
    case 5: return attacks_pawn(WHITE, from);
    case 6: return attacks_pawn(BLACK, from);
    default: return 0; /* This head sees the whole board alike. */
    }
}

/* Far squares count for less, as they are more often blocked. */
static float closeness(Square a, Square b) {
    const int steps =
        MAX(abs(square_file(a) - square_file(b)), abs(square_rank(a) - square_rank(b)));
    return 1 - (float)(steps - 1) / FADE_STEPS;
}

static void fill_heads(int heads, float strength, float *bias) {
    for (int head = 0; head < heads; head++) {
        for (int from = 0; from < SQUARE_COUNT; from++) {
            const Bitboard watched = squares_watched(head, (Square)from);
            for (int to = 0; to < SQUARE_COUNT; to++)
                *bias++ = watched >> to & 1 ? strength * closeness((Square)from, (Square)to) : 0;
        }
    }
}

int pair_prior_fill(const Graph *graph, float strength, float *weights) {
    int filled = 0;
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        const bool is_pair_bias = graph_node(graph, param->node)->spec.op == OP_ATTENTION;
        if (!is_pair_bias || param->dims[1] != SQUARE_COUNT) continue;
        fill_heads(param->dims[0], strength, weights + param->offset);
        filled++;
    }
    return filled;
}
