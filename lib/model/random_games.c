#include "model/random_games.h"

enum { MAX_GAME_PLIES = 120 };

static Move random_move(const Board *board, Rng *rng) {
    MoveList legal;
    movegen_legal(board, &legal);
    return legal.count ? legal.moves[rng_below(rng, (uint64_t)legal.count)] : MOVE_NONE;
}

static void start_game(RandomGames *games) {
    Board board;
    board_start(&board);
    sample_from_board(&games->sample, &board);
    games->sample.move = random_move(&board, &games->rng);
    for (int color = 0; color < COLOR_COUNT; color++)
        games->sample.elo[color] = (uint16_t)(1000 + rng_below(&games->rng, 1500));
    games->ply = 0;
}

const Sample *random_games_next(RandomGames *games) {
    Sample *sample = &games->sample;
    const Move reply = sample->context.reply;
    if (games->ply % MAX_GAME_PLIES == 0 || reply == MOVE_NONE) {
        start_game(games);
    } else {
        sample_after_move(sample, sample->move, false, sample);
        sample->move = reply;
    }
    Board board;
    sample_to_board(sample, &board);
    board_make(&board, sample->move);
    sample->best = sample->move;
    sample->context.reply = random_move(&board, &games->rng);
    sample->context.plies_left = (uint16_t)(MAX_GAME_PLIES - games->ply++);
    sample->eval = eval_from_cp((long)(200 * rng_normal(&games->rng)));
    sample->outcome = (uint8_t)(OUTCOME_WHITE_WINS + rng_below(&games->rng, 3));
    return sample;
}

void random_games_encode(const Model *model, Batch *batch, uint64_t seed) {
    RandomGames games = {.rng = rng_seeded(seed, 0)};
    for (int row = 0; row < batch_capacity(batch); row++)
        model_encode(model, random_games_next(&games), (EncodeOptions){0}, batch, row);
}
