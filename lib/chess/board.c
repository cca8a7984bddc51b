#include "chess/board.h"

#include <string.h>

void board_clear(Board *b) {
    *b = (Board){.side = WHITE, .en_passant = NO_SQUARE, .fullmove_number = 1};
    memset(b->squares, NO_PIECE, sizeof b->squares);
}

/* Built once, since readers of games ask for it millions of times. */
static Board start_position;

__attribute__((constructor)) static void set_up_start_position(void) {
    static const PieceType back_rank[] = {ROOK, KNIGHT, BISHOP, QUEEN, KING, BISHOP, KNIGHT, ROOK};
    Board *b = &start_position;
    board_clear(b);
    for (int file = 0; file < 8; file++) {
        board_put(b, piece_make(WHITE, back_rank[file]), square_make(file, 0));
        board_put(b, piece_make(WHITE, PAWN), square_make(file, 1));
        board_put(b, piece_make(BLACK, PAWN), square_make(file, 6));
        board_put(b, piece_make(BLACK, back_rank[file]), square_make(file, 7));
    }
    b->castling = b->by_type[ROOK];
}

void board_start(Board *b) { *b = start_position; }

Bitboard board_attacked_by(const Board *b, Color c, Bitboard occupied) {
    Bitboard attacked = attacks_pawns(c, board_pieces(b, c, PAWN)) | attacks_king(board_king(b, c));
    for (Bitboard rest = board_pieces(b, c, KNIGHT); rest;)
        attacked |= attacks_knight(bb_pop(&rest));
    for (Bitboard rest = board_diagonal_sliders(b) & b->by_color[c]; rest;)
        attacked |= attacks_bishop(bb_pop(&rest), occupied);
    for (Bitboard rest = board_straight_sliders(b) & b->by_color[c]; rest;)
        attacked |= attacks_rook(bb_pop(&rest), occupied);
    return attacked;
}

void board_offer_en_passant(Board *b, Square target) {
    const Color us = board_side(b);
    Bitboard capturers = attacks_pawn(color_other(us), target) & board_pieces(b, us, PAWN);
    while (capturers)
        if (move_keeps_king_safe(b, move_make_kind(bb_pop(&capturers), target, MOVE_EN_PASSANT)))
            b->en_passant = (uint8_t)target;
}

void board_make_special(Board *b, Move m) {
    const Color us = board_side(b);
    const Square from = move_from(m), to = move_to(m);
    board_remove(b, from);
    if (b->squares[to] != NO_PIECE) board_remove(b, to);
    if (move_kind(m) == MOVE_CASTLING) {
        board_put(b, piece_make(us, KING), castling_king_to(m));
        board_put(b, piece_make(us, ROOK), castling_rook_to(m));
        b->castling &= ~bb_back_rank(us);
        b->halfmove_clock++;
    } else {
        const bool promotes = move_kind(m) == MOVE_PROMOTION;
        if (!promotes) board_remove(b, to ^ 8);
        board_put(b, piece_make(us, promotes ? move_promotion(m) : PAWN), to);
        b->castling &= ~bb_square(to);
        b->halfmove_clock = 0;
    }
    board_make_null_move(b);
}

Square board_castling_rook(const Board *b, Color c, bool is_short) {
    const Bitboard below_king = bb_square(board_king(b, c)) - 1;
    const Bitboard rooks = b->castling & bb_back_rank(c) & (is_short ? ~below_king : below_king);
    if (!rooks) return NO_SQUARE;
    return is_short ? bb_last(rooks) : bb_first(rooks);
}

bool board_needs_chess960(const Board *b) {
    for (Color c = WHITE; c <= BLACK; c++)
        if ((b->castling & bb_back_rank(c)) && board_king(b, c) != square_relative(c, SQ_E1))
            return true;
    return (b->castling & ~(BB_FILE_A | BB_FILE_H)) != 0;
}

static const char *color_name(Color c) { return c == WHITE ? "White" : "Black"; }

static Status check_material(const Board *b, Color c, Error *err) {
    const int kings = bb_count(board_pieces(b, c, KING));
    if (kings == 0) return error_set(err, ERR_FORMAT, "%s has no king", color_name(c));
    if (kings > 1) return error_set(err, ERR_FORMAT, "%s has %d kings", color_name(c), kings);
    if (bb_count(b->by_color[c]) > MAX_PIECES_A_SIDE)
        return error_set(err, ERR_FORMAT, "%s has more than %d pieces", color_name(c),
                         MAX_PIECES_A_SIDE);
    if (bb_count(board_pieces(b, c, QUEEN)) > MAX_QUEENS_A_SIDE)
        return error_set(err, ERR_FORMAT, "%s has more than %d queens", color_name(c),
                         MAX_QUEENS_A_SIDE);
    return OK;
}

/* A right needs the king and the rook on their back rank; each wing keeps at most one. */
static void keep_possible_castling(Board *b) {
    Bitboard kept = 0;
    for (Color c = WHITE; c <= BLACK; c++) {
        b->castling &= ~bb_back_rank(c) | board_pieces(b, c, ROOK);
        if (!bb_has(bb_back_rank(c), board_king(b, c))) continue;
        for (int is_short = 0; is_short < 2; is_short++) {
            const Square rook = board_castling_rook(b, c, is_short);
            if (rook != NO_SQUARE) kept |= bb_square(rook);
        }
    }
    b->castling = kept;
}

static void keep_possible_en_passant(Board *b) {
    const Square target = b->en_passant;
    const Color us = board_side(b);
    b->en_passant = NO_SQUARE;
    if (target >= NO_SQUARE || square_rank(square_relative(us, target)) != 5) return;
    const Bitboard passed = bb_square(target) | bb_forward(us, bb_square(target));
    if (b->squares[target ^ 8] == piece_make(color_other(us), PAWN) &&
        !(passed & board_occupied(b)))
        board_offer_en_passant(b, target);
}

Status board_validate(Board *b, Error *err) {
    TRY(check_material(b, WHITE, err));
    TRY(check_material(b, BLACK, err));
    if (b->side > BLACK) return error_set(err, ERR_FORMAT, "neither side is to move");
    if (b->by_type[PAWN] & (BB_RANK_1 | BB_RANK_8))
        return error_set(err, ERR_FORMAT, "a pawn stands on the first or last rank");
    const Color them = color_other(board_side(b));
    if (board_attackers(b, board_king(b, them), board_occupied(b)) & b->by_color[b->side])
        return error_set(err, ERR_FORMAT, "%s is in check but is not to move", color_name(them));
    keep_possible_castling(b);
    keep_possible_en_passant(b);
    return OK;
}
