#include "chess/sample.h"

void sample_from_board(Sample *sample, const Board *board) {
    *sample = (Sample){.eval = EVAL_NONE, .clock_s = CLOCK_UNKNOWN};
    packed_from_board(&sample->board, board);
}

void sample_to_board(const Sample *sample, Board *board) { packed_to_board(&sample->board, board); }
