/* One index for each square, for an embedding. */
#include "model/encoders/encoder.h"

static void write_pieces(const View *view, void *out) {
    int16_t *tokens = out;
    for (Square s = 0; s < SQUARE_COUNT; s++)
        tokens[view_square(view, s)] = (int16_t)view_square_state(view, s);
}

static const InputGroup pieces = {"pieces", SQUARE_COUNT, .write = write_pieces};

const InputKind input_tokens = {
    "tokens", TYPE_I16, SQUARE_COUNT, 1, OP_INPUT, SQUARE_STATES, &pieces, 1,
};
