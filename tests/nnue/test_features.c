#include "base/rng.h"
#include "chess/movegen.h"
#include "nnue/features.h"
#include "tests/support/test.h"

enum { INDICES = COLOR_COUNT * NNUE_MAX_ACTIVE };

static void list_by_the_formula(const FeatureSet *set, const Board *board, Color first,
                                int16_t *out) {
    memset(out, -1, INDICES * sizeof *out);
    for (Color side = WHITE; side <= BLACK; side++) {
        const Perspective view = nnue_perspective(set, side, board_king(board, side));
        int16_t *next = out + (side ^ first) * NNUE_MAX_ACTIVE;
        for (Square s = 0; s < SQUARE_COUNT; s++)
            if (board->squares[s] != NO_PIECE)
                *next++ = (int16_t)nnue_feature(side, view, board->squares[s], s);
    }
}

static void every_instruction_set_lists_the_features_of_the_formula(void **state) {
    (void)state;
    FeatureSet set = {.king_buckets = NNUE_MAX_KING_BUCKETS};
    for (Square s = 0; s < SQUARE_COUNT; s++)
        set.king_bucket[s] = (uint8_t)((s + 37) % NNUE_MAX_KING_BUCKETS);
    Rng rng = rng_seeded(1, 0);
    Board board;
    for (int ply = 0; ply < 6000; ply++) {
        if (ply % 300 == 0 || !movegen_has_move(&board)) board_start(&board);
        PackedBoard packed;
        packed_from_board(&packed, &board);
        set.mirrored = rng_below(&rng, 2);
        const Color first = (Color)rng_below(&rng, 2);
        int16_t want[INDICES], got[INDICES];
        list_by_the_formula(&set, &board, first, want);
        for (CpuLevel level = CPU_PORTABLE; level <= cpu_hardware_level(); level++) {
            nnue_active_features(&set, &packed, first, level, got);
            assert_memory_equal(got, want, sizeof want);
        }
        MoveList legal;
        movegen_legal(&board, &legal);
        board_make(&board, legal.moves[rng_below(&rng, (uint64_t)legal.count)]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_lists_the_features_of_the_formula),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
