#include "eval/scoring/scorecard.h"

#include <math.h>

/* One move that a net rules out must not make the whole log loss infinite. */
#define MIN_PROBABILITY 1e-12
enum { OPENING_PLIES = 24, OPENING_MIN_PIECES = 11, ENDGAME_MAX_PIECES = 6 };

const char *const phase_names[PHASE_COUNT] = {"opening", "middlegame", "endgame"};
static const Marks no_marks = {{NAN, NAN, NAN, NAN, NAN}};

static Move target_of(const Sample *sample) {
    return sample->move != MOVE_NONE ? sample->move : sample->best;
}

Marks marks_of_choice(const Sample *sample, Move choice) {
    Marks marks = no_marks;
    if (target_of(sample) != MOVE_NONE) marks.metrics[METRIC_TOP1] = choice == target_of(sample);
    return marks;
}

Marks marks_of_policy(const Sample *sample, const Prediction *prediction) {
    const Move target = target_of(sample);
    int index = 0;
    while (index < prediction->move_count && prediction->moves[index] != target) index++;
    if (index == prediction->move_count) return no_marks;

    /* Ties go to the earlier move, as they do in play. */
    const float *p = prediction->probabilities;
    int ahead = 0;
    for (int i = 0; i < prediction->move_count; i++)
        ahead += i < index ? p[i] >= p[index] : p[i] > p[index];
    return (Marks){{ahead < 1, ahead < 3, -log(fmax(p[index], MIN_PROBABILITY)), NAN, NAN}};
}

Marks marks_of(const Model *model, const Sample *sample, const Prediction *prediction) {
    Marks marks = model_info(model)->has_policy ? marks_of_policy(sample, prediction) : no_marks;
    if (!model_info(model)->has_value) return marks;
    float target;
    if (model_value_target(model, sample, &target))
        marks.metrics[METRIC_VALUE_MAE] = fabsf(prediction->value - target);
    if (sample->outcome != OUTCOME_UNKNOWN) {
        const int for_white =
            (sample->outcome == OUTCOME_WHITE_WINS) - (sample->outcome == OUTCOME_BLACK_WINS);
        const double result = sample->board.side == WHITE ? for_white : -for_white;
        marks.metrics[METRIC_RESULT_MSE] = pow(prediction->value - result, 2);
    }
    return marks;
}

Phase phase_of(const PackedBoard *board) {
    const int pieces = bb_count(packed_occupied(board) & ~packed_type(board, PAWN)) - 2;
    if (pieces <= ENDGAME_MAX_PIECES) return PHASE_ENDGAME;
    return board->ply < OPENING_PLIES && pieces >= OPENING_MIN_PIECES ? PHASE_OPENING
                                                                      : PHASE_MIDDLEGAME;
}

static void slice_add(Slice *slice, int64_t game, const Marks *marks) {
    slice->positions++;
    for (int m = 0; m < METRIC_COUNT; m++) mean_add(&slice->metrics[m], game, marks->metrics[m]);
}

void scorecard_add(Scorecard *card, int64_t game, const Sample *sample, const Marks *marks,
                   const Marks *baseline) {
    Marks difference;
    for (int m = 0; m < METRIC_COUNT; m++)
        difference.metrics[m] = marks->metrics[m] - baseline->metrics[m];
    slice_add(&card->all, game, marks);
    slice_add(&card->phases[phase_of(&sample->board)], game, marks);
    slice_add(&card->bands[band_of(sample->elo[sample->board.side], card->band_width)], game,
              marks);
    card->difference.is_difference = true;
    slice_add(&card->difference, game, &difference);
}
