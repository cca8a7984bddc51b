#include "model/random_games.h"

enum { MAX_GAME_PLIES = 120 };

void random_games_encode(const Model *model, Batch *batch, uint64_t seed) {
    Rng rng = rng_seeded(seed, 0);
    Board board;
    for (int row = 0, ply = 0; row < batch_capacity(batch); row++, ply++) {
        if (ply % MAX_GAME_PLIES == 0 || !movegen_has_move(&board)) board_start(&board);
        MoveList legal;
        movegen_legal(&board, &legal);
        Sample sample;
        sample_from_board(&sample, &board);
        sample.move = sample.best = legal.moves[rng_below(&rng, (uint64_t)legal.count)];
        sample.eval = eval_from_cp((long)(200 * rng_normal(&rng)));
        sample.outcome = (uint8_t)(OUTCOME_WHITE_WINS + rng_below(&rng, 3));
        model_encode(model, &sample, (EncodeOptions){0}, batch, row);
        board_make(&board, sample.move);
    }
}
