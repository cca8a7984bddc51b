/* A flat vector of numbers, for dense layers. */
#include "model/encoders/encoder.h"

enum { RATING_LOWEST = 600, RATING_STEP = 200, RATING_KNOTS = 13 };

static void write_squares(const View *view, void *out) {
    float(*squares)[SQUARE_STATES] = out;
    for (Square s = 0; s < SQUARE_COUNT; s++)
        squares[view_square(view, s)][view_square_state(view, s)] = 1;
}

static void write_turn(const View *view, void *out) {
    *(float *)out = board_side(&view->board) == WHITE;
}

static void write_castling(const View *view, void *out) {
    float *rights = out;
    for (int side = 0; side < COLOR_COUNT; side++) {
        *rights++ = board_castling_rook(&view->board, view_color(view, side), true) != NO_SQUARE;
        *rights++ = board_castling_rook(&view->board, view_color(view, side), false) != NO_SQUARE;
    }
}

static void write_en_passant(const View *view, void *out) {
    float *files = out;
    if (view->board.en_passant != NO_SQUARE)
        files[square_file(view_square(view, view->board.en_passant))] = 1;
}

/* A rating is shared between the two nearest knots, so that play changes smoothly with it but need
 * not change in a straight line. An unknown rating is all zeros. */
static void write_rating(int elo, float *knots) {
    if (elo == ELO_UNKNOWN) return;
    const int above_lowest = CLAMP(elo - RATING_LOWEST, 0, (RATING_KNOTS - 1) * RATING_STEP);
    const int knot = MIN(above_lowest / RATING_STEP, RATING_KNOTS - 2);
    knots[knot + 1] = (float)(above_lowest - knot * RATING_STEP) / RATING_STEP;
    knots[knot] = 1 - knots[knot + 1];
}

static void write_ratings(const View *view, void *out) {
    float(*knots)[RATING_KNOTS] = out;
    for (int side = 0; side < COLOR_COUNT && !view->hide_ratings; side++)
        write_rating(view->sample->elo[view_color(view, side)], knots[side]);
}

static const InputGroup groups[] = {
    {"squares", 64 * SQUARE_STATES, write_squares, false},
    {"turn", 1, write_turn, false},
    {"castling", 4, write_castling, false},
    {"en_passant", 8, write_en_passant, false},
    {"ratings", 2 * RATING_KNOTS, write_ratings, true},
};

const InputKind input_features = {"features", TYPE_F32, 1, 1, OP_CAST, 0, groups, COUNT_OF(groups)};
