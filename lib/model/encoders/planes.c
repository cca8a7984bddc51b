/* Planes of the board. They travel as bitboards, and the device spreads them into 8x8xC. */
#include "model/encoders/encoder.h"

static void write_pieces(const View *view, void *out) {
    Bitboard *planes = out;
    for (int side = 0; side < COLOR_COUNT; side++)
        for (PieceType type = PAWN; type <= KING; type++)
            *planes++ = view_bits(view, board_pieces(&view->board, view_color(view, side), type));
}

static void write_castling(const View *view, void *out) {
    Bitboard *planes = out;
    for (int side = 0; side < COLOR_COUNT; side++)
        planes[side] = view_bits(view, view->board.castling & bb_back_rank(view_color(view, side)));
}

static void write_en_passant(const View *view, void *out) {
    if (view->board.en_passant != NO_SQUARE)
        *(Bitboard *)out = bb_square(view_square(view, view->board.en_passant));
}

static Bitboard attacked_by(const Board *board, Color color, PieceType type) {
    Bitboard pieces = board_pieces(board, color, type), attacked = 0;
    if (type == PAWN) return attacks_pawns(color, pieces);
    while (pieces)
        attacked |= attacks_piece(piece_make(color, type), bb_pop(&pieces), board_occupied(board));
    return attacked;
}

static void write_attacks(const View *view, void *out) {
    Bitboard *planes = out;
    for (int side = 0; side < COLOR_COUNT; side++)
        for (PieceType type = PAWN; type <= KING; type++)
            *planes++ = view_bits(view, attacked_by(&view->board, view_color(view, side), type));
}

static void write_history(const View *view, void *out) {
    Bitboard *planes = out;
    for (size_t age = 0; age < COUNT_OF(view->sample->previous) && !view->hide_history; age++) {
        const Move move = view->sample->previous[age];
        if (move == MOVE_NONE) break;
        *planes++ = bb_square(view_square(view, move_from(move)));
        *planes++ = bb_square(view_square(view, move_to(move)));
    }
}

static Bitboard everywhere_if(bool condition) { return condition ? ~(Bitboard)0 : 0; }

static void write_boards(const View *view, void *out) {
    const Sample *sample = view->sample;
    const BoardHistory history =
        view->hide_history ? history_begin(&sample->board) : sample->context.history;
    PastBoard boards[HISTORY_BOARDS];
    history_boards(&history, &view->board, view->history_boards, boards);
    Bitboard *planes = out;
    for (const PastBoard *board = boards; board < boards + view->history_boards; board++) {
        for (int side = 0; side < COLOR_COUNT; side++)
            for (PieceType type = PAWN; type <= KING; type++)
                *planes++ = view_bits(view, board->pieces[view_color(view, side)][type]);
        *planes++ = everywhere_if(board->repeats);
    }
}

static void write_castling_rights(const View *view, void *out) {
    Bitboard *planes = out;
    for (int side = 0; side < COLOR_COUNT; side++)
        for (int is_short = 0; is_short <= 1; is_short++)
            *planes++ = everywhere_if(
                board_castling_rook(&view->board, view_color(view, side), is_short) != NO_SQUARE);
}

static void write_black_to_move(const View *view, void *out) {
    *(Bitboard *)out = everywhere_if(board_side(&view->board) == BLACK);
}

static void write_zeros(const View *view, void *out) {
    (void)view;
    (void)out;
}

static void write_ones(const View *view, void *out) {
    (void)view;
    *(Bitboard *)out = ~(Bitboard)0;
}

static void write_colors(const View *view, void *out) {
    Bitboard *planes = out;
    planes[0] = view_bits(view, view->board.by_color[view_color(view, 1)]);
    planes[1] = view_bits(view, view->board.by_color[view_color(view, 0)]);
}

static void write_kinds(const View *view, void *out) {
    static const PieceType order[] = {ROOK, KNIGHT, BISHOP, QUEEN, KING, PAWN};
    Bitboard *planes = out;
    for (size_t i = 0; i < COUNT_OF(order); i++)
        planes[i] = view_bits(view, view->board.by_type[order[i]]);
}

static const InputGroup plane_groups[] = {
    {"pieces", 12, .write = write_pieces},
    {"castling", 2, .write = write_castling},
    {"en_passant", 1, .write = write_en_passant},
    {"attacks", 12, .write = write_attacks},
    {"history", 4, .write = write_history},
    {"ones", 1, .write = write_ones},
    {"colors", 2, .write = write_colors},
    {"kinds", 6, .write = write_kinds},
    {"boards", 13, .write = write_boards, .needs = NEEDS_HISTORY},
    {"castling_rights", 4, .write = write_castling_rights},
    {"black_to_move", 1, .write = write_black_to_move},
    {"fifty_moves", 1, .write = write_ones, .level = view_fifty_moves},
    {"zeros", 1, .write = write_zeros},
};

const InputKind input_planes = {
    "planes", TYPE_U64, 1, 1, OP_PLANES, 0, plane_groups, COUNT_OF(plane_groups),
};

/* +1 for the mover's pieces and -1 for the other side's, in the order p, r, n, b, q, k. */
static void write_signed_pieces(const View *view, void *out) {
    static const int channel[PIECE_TYPE_COUNT] = {
        [PAWN] = 0, [ROOK] = 1, [KNIGHT] = 2, [BISHOP] = 3, [QUEEN] = 4, [KING] = 5};
    float(*squares)[PIECE_TYPE_COUNT] = out;
    for (Bitboard pieces = board_occupied(&view->board); pieces;) {
        const Square s = bb_pop(&pieces);
        const Piece p = view->board.squares[s];
        squares[view_square(view, s)][channel[piece_type(p)]] =
            piece_color(p) == board_side(&view->board) ? 1.0f : -1.0f;
    }
}

static const InputGroup signed_group = {"pieces", 64 * PIECE_TYPE_COUNT,
                                        .write = write_signed_pieces};

const InputKind input_signed_planes = {
    "signed_planes", TYPE_F32, 8, 8, OP_CAST, 0, &signed_group, 1,
};
