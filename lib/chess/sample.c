#include "chess/sample.h"

_Static_assert(sizeof(Sample) == 128, "two cache lines");

void sample_from_board(Sample *sample, const Board *board) {
    *sample = (Sample){.eval = EVAL_NONE, .clock_s = CLOCK_UNKNOWN};
    packed_from_board(&sample->board, board);
    sample->context.history = history_begin(&sample->board);
    sample->context.clocks = clocks_unknown();
}

void sample_from_game(Sample *sample, const Game *game) {
    sample_from_board(sample, game_board(game));
    for (size_t back = 0; back < MIN(game->plies, COUNT_OF(sample->previous)); back++)
        sample->previous[back] = game->moves[game->plies - 1 - back];
    sample->context.history = history_of_game(game);
}

void sample_after_move(const Sample *sample, Move move, bool repeats, Sample *out) {
    const Sample before = *sample;
    Board board;
    sample_to_board(&before, &board);
    BoardHistory history = before.context.history;
    history_play(&history, &board, move, repeats);
    board_make(&board, move);
    sample_from_board(out, &board);
    out->previous[0] = move;
    out->previous[1] = before.previous[0];
    out->elo[WHITE] = before.elo[WHITE];
    out->elo[BLACK] = before.elo[BLACK];
    out->context.history = history;
    out->context.clocks = before.context.clocks;
}

void sample_to_board(const Sample *sample, Board *board) { packed_to_board(&sample->board, board); }
