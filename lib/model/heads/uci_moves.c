#include "model/heads/uci_moves.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

static int16_t plain[SQUARE_COUNT][SQUARE_COUNT], promoting[SQUARE_COUNT][SQUARE_COUNT];

static bool is_possible(Square from, Square to) {
    const int files = abs(square_file(from) - square_file(to));
    const int ranks = abs(square_rank(from) - square_rank(to));
    return from != to && (files == 0 || ranks == 0 || files == ranks || files * ranks == 2);
}

static bool can_promote(Square from, Square to) {
    const bool last_step = (square_rank(from) == 6 && square_rank(to) == 7) ||
                           (square_rank(from) == 1 && square_rank(to) == 0);
    return last_step && abs(square_file(from) - square_file(to)) <= 1;
}

static int number_moves(int16_t table[][SQUARE_COUNT], bool (*exists)(Square, Square), int next,
                        int step) {
    for (Square from = 0; from < SQUARE_COUNT; from++)
        for (Square to = 0; to < SQUARE_COUNT; to++) {
            table[from][to] = (int16_t)(exists(from, to) ? next : -1);
            if (exists(from, to)) next += step;
        }
    return next;
}

static void fill_tables(void) {
    const int plain_count = number_moves(plain, is_possible, 0, 1);
    const int count = number_moves(promoting, can_promote, plain_count, 4);
    assert(count == UCI_MOVE_COUNT);
    (void)count;
}

Square uci_move_to(Move move) {
    const int rook_file = square_file(move_to(move));
    const bool standard = move_kind(move) == MOVE_CASTLING && square_file(move_from(move)) == 4 &&
                          (rook_file == 0 || rook_file == 7);
    return standard ? castling_king_to(move) : move_to(move);
}

int uci_move_index(Square from, Square to, PieceType promotion) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    if (promotion == NO_PIECE_TYPE) return plain[from][to];
    return promoting[from][to] < 0 ? -1 : promoting[from][to] + (int)(promotion - KNIGHT);
}
