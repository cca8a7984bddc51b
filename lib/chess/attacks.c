#include "chess/attacks.h"

AttackTables attack_tables;

typedef struct {
    int files, ranks;
} Direction;

static Bitboard step_from(Square s, Direction step) {
    const int file = square_file(s) + step.files, rank = square_rank(s) + step.ranks;
    const bool on_board = file >= 0 && file < 8 && rank >= 0 && rank < 8;
    return on_board ? bb_square(square_make(file, rank)) : 0;
}

/* Up to and including the first blocker. */
static Bitboard ray_from(Square s, Direction step, Bitboard blockers) {
    Bitboard ray = 0;
    for (Bitboard at = step_from(s, step); at; at = step_from(bb_first(at), step)) {
        ray |= at;
        if (at & blockers) break;
    }
    return ray;
}

static Bitboard both_ways(Square s, Direction step, Bitboard blockers) {
    return ray_from(s, step, blockers) |
           ray_from(s, (Direction){-step.files, -step.ranks}, blockers);
}

static void fill_lines(Square s, Direction step) {
    const Bitboard line = both_ways(s, step, 0) | bb_square(s);
    for (Bitboard ray = ray_from(s, step, 0); ray;) {
        const Square to = bb_pop(&ray);
        attack_tables.line[s][to] = line;
        attack_tables.between[s][to] = ray_from(s, step, bb_square(to)) ^ bb_square(to);
    }
}

static void fill_square(Square s) {
    for (int files = -2; files <= 2; files++) {
        for (int ranks = -2; ranks <= 2; ranks++) {
            const Direction step = {files, ranks};
            const int length_squared = files * files + ranks * ranks;
            if (length_squared == 5) attack_tables.knight[s] |= step_from(s, step);
            if (length_squared != 1 && length_squared != 2) continue;
            attack_tables.king[s] |= step_from(s, step);
            fill_lines(s, step);
        }
    }
    attack_tables.pawn[WHITE][s] = attacks_pawns(WHITE, bb_square(s));
    attack_tables.pawn[BLACK][s] = attacks_pawns(BLACK, bb_square(s));
    attack_tables.diagonal[s] = both_ways(s, (Direction){1, 1}, 0);
    attack_tables.antidiagonal[s] = both_ways(s, (Direction){1, -1}, 0);
}

/* A slider at one place of a line, with one choice of blockers on the six inner squares. */
static void fill_slider(int place, unsigned inner) {
    const Bitboard rank_1 = (Bitboard)inner << 1;
    Bitboard a_file = 0;
    for (Bitboard rest = rank_1; rest;) a_file |= bb_square(8 * bb_pop(&rest));
    attack_tables.by_file[place][inner] = both_ways(place, (Direction){1, 0}, rank_1) * BB_FILE_A;
    attack_tables.by_rank[place][attacks_file_index(a_file)] =
        both_ways(8 * place, (Direction){0, 1}, a_file);
}

__attribute__((constructor)) static void fill_attack_tables(void) {
    for (Square s = 0; s < SQUARE_COUNT; s++) fill_square(s);
    for (int place = 0; place < 8; place++)
        for (unsigned inner = 0; inner < 64; inner++) fill_slider(place, inner);
}
