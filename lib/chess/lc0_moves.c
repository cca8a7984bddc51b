#include "chess/lc0_moves.h"

#include <pthread.h>

enum { PLAIN_MOVES = 1792, KNIGHT_PLANES = 56, PROMOTION_PLANES = 64 };

static int16_t indices[SQUARE_COUNT][SQUARE_COUNT];
static int8_t planes[SQUARE_COUNT][SQUARE_COUNT]; /* 1 + the plane; 0 for no move. */

static void add_step(Square from, int files, int ranks, int plane) {
    const int file = square_file(from) + files, rank = square_rank(from) + ranks;
    if (file >= 0 && file < 8 && rank >= 0 && rank < 8)
        planes[from][square_make(file, rank)] = (int8_t)(1 + plane);
}

static void fill_tables(void) {
    /* Both go clockwise from the top. */
    static const int lines[8][2] = {{0, 1},  {1, 1},   {1, 0},  {1, -1},
                                    {0, -1}, {-1, -1}, {-1, 0}, {-1, 1}};
    static const int jumps[8][2] = {{1, 2},   {2, 1},   {2, -1}, {1, -2},
                                    {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}};
    int16_t next = 0;
    for (Square from = 0; from < SQUARE_COUNT; from++) {
        for (int way = 0; way < 8; way++) {
            for (int distance = 1; distance < 8; distance++)
                add_step(from, distance * lines[way][0], distance * lines[way][1],
                         7 * way + distance - 1);
            add_step(from, jumps[way][0], jumps[way][1], KNIGHT_PLANES + way);
        }
        for (Square to = 0; to < SQUARE_COUNT; to++)
            if (planes[from][to]) indices[from][to] = next++;
    }
}

static void need_tables(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

/* A promotion to a knight counts as the pawn's plain step. */
static bool has_own_entry(Move move) {
    return move_kind(move) == MOVE_PROMOTION && move_promotion(move) != KNIGHT;
}

int lc0_move_index(Move move, int flip) {
    const Square from = move_from(move) ^ flip, to = move_to(move) ^ flip;
    if (has_own_entry(move)) {
        const int step = 2 * square_file(from) + square_file(to); /* a7a8, a7b8, b7a8, ... */
        return PLAIN_MOVES + 3 * step + (int)(QUEEN - move_promotion(move));
    }
    need_tables();
    return indices[from][to];
}

int lc0_move_plane(Move move, int flip) {
    const Square from = move_from(move) ^ flip, to = move_to(move) ^ flip;
    if (has_own_entry(move)) {
        const PieceType piece = move_promotion(move);
        const int order = piece == ROOK ? 0 : piece == BISHOP ? 1 : 2;
        return PROMOTION_PLANES + 3 * (square_file(to) - square_file(from) + 1) + order;
    }
    need_tables();
    return planes[from][to] - 1;
}
