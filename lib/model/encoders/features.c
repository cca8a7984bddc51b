/* A flat vector of numbers, for dense layers. */
#include <math.h>

#include "model/encoders/encoder.h"

enum { RATING_LOWEST = 600, RATING_STEP = 200, RATING_KNOTS = 13 };
enum { CLOCK_KNOTS = 13, INCREMENT_KNOTS = 7 };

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

/* A value is shared between the two nearest of `count` knots at 0, step, 2 step and so on, so that
 * play changes smoothly with it but need not change in a straight line. Unknown is all zeros. */
static void write_knots(float value, float step, int count, float *knots) {
    value = CLAMP(value, 0, (float)(count - 1) * step);
    const int knot = MIN((int)(value / step), count - 2);
    knots[knot + 1] = (value - (float)knot * step) / step;
    knots[knot] = 1 - knots[knot + 1];
}

static void write_rating(int elo, float *knots) {
    if (elo != ELO_UNKNOWN)
        write_knots((float)(elo - RATING_LOWEST), RATING_STEP, RATING_KNOTS, knots);
}

static void write_ratings(const View *view, void *out) {
    float(*knots)[RATING_KNOTS] = out;
    for (int side = 0; side < COLOR_COUNT && !view->hide_ratings; side++)
        write_rating(view->sample->elo[view_color(view, side)], knots[side]);
}

/* The knots double: 0, 1, 3, 7 seconds and so on. */
static void write_seconds(const View *view, uint16_t seconds, int count, float *knots) {
    _Static_assert((int)CLOCK_UNKNOWN == (int)TIME_UNKNOWN, "one test serves both");
    if (seconds != CLOCK_UNKNOWN && !view->hide_clocks)
        write_knots(log2f(1 + (float)seconds), 1, count, knots);
}

static void write_clocks(const View *view, void *out) {
    float(*knots)[CLOCK_KNOTS] = out;
    const Clocks *clocks = &view->sample->context.clocks;
    for (int side = 0; side < COLOR_COUNT; side++)
        write_seconds(view, clocks->left_s[view_color(view, side)], CLOCK_KNOTS, knots[side]);
}

static void write_time_control(const View *view, void *out) {
    const Clocks *clocks = &view->sample->context.clocks;
    write_seconds(view, clocks->base_s, CLOCK_KNOTS, out);
    write_seconds(view, clocks->increment_s, INCREMENT_KNOTS, (float *)out + CLOCK_KNOTS);
}

static void write_fifty_moves(const View *view, void *out) {
    *(float *)out = view_fifty_moves(view);
}

static const InputGroup groups[] = {
    {"squares", 64 * SQUARE_STATES, .write = write_squares},
    {"turn", 1, .write = write_turn},
    {"castling", 4, .write = write_castling},
    {"en_passant", 8, .write = write_en_passant},
    {"ratings", 2 * RATING_KNOTS, .write = write_ratings, .needs = NEEDS_RATINGS},
    {"clocks", 2 * CLOCK_KNOTS, .write = write_clocks, .needs = NEEDS_CLOCKS},
    {"time_control", CLOCK_KNOTS + INCREMENT_KNOTS, .write = write_time_control,
     .needs = NEEDS_CLOCKS},
    {"fifty_moves", 1, .write = write_fifty_moves},
};

const InputKind input_features = {"features", TYPE_F32, 1, 1, OP_CAST, 0, groups, COUNT_OF(groups)};
