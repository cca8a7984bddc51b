/* board.h: a position, and making a move on it. To take a move back, keep a copy. */
#pragma once
#include "base/error.h"
#include "chess/attacks.h"

enum { MAX_PIECES_A_SIDE = 16, MAX_QUEENS_A_SIDE = 9 };

typedef struct {
    Bitboard by_type[PIECE_TYPE_COUNT + 1]; /* [NO_PIECE_TYPE] stays empty; it saves a branch. */
    Bitboard by_color[COLOR_COUNT];
    Bitboard castling; /* The rooks that may still castle. */
    Piece squares[SQUARE_COUNT];
    uint8_t side;       /* The Color to move. */
    uint8_t en_passant; /* The target square if that capture is legal, else NO_SQUARE. */
    uint16_t halfmove_clock;
    uint32_t fullmove_number;
} Board;

static inline Color board_side(const Board *b) { return (Color)b->side; }
static inline Bitboard board_occupied(const Board *b) {
    return b->by_color[WHITE] | b->by_color[BLACK];
}
static inline Bitboard board_pieces(const Board *b, Color c, PieceType t) {
    return b->by_color[c] & b->by_type[t];
}
static inline Square board_king(const Board *b, Color c) {
    return bb_first(board_pieces(b, c, KING));
}
static inline Bitboard board_diagonal_sliders(const Board *b) {
    return b->by_type[BISHOP] | b->by_type[QUEEN];
}
static inline Bitboard board_straight_sliders(const Board *b) {
    return b->by_type[ROOK] | b->by_type[QUEEN];
}

/* The square must be empty for board_put, and occupied for board_remove. */
static inline void board_put(Board *b, Piece p, Square s) {
    b->by_type[piece_type(p)] |= bb_square(s);
    b->by_color[piece_color(p)] |= bb_square(s);
    b->squares[s] = p;
}
static inline void board_remove(Board *b, Square s) {
    b->by_type[piece_type(b->squares[s])] &= ~bb_square(s);
    b->by_color[piece_color(b->squares[s])] &= ~bb_square(s);
    b->squares[s] = NO_PIECE;
}

void board_start(Board *b);
/* No pieces, White to move. Fill it with board_put, then call board_validate. */
void board_clear(Board *b);
/* Checks a board that came from outside; everything else here assumes one that passed. Refuses
 * missing kings, pawns on a back rank, a side with over 16 pieces or 9 queens, and a side that
 * could capture the king. Drops castling and en passant rights that the position cannot have. */
MUST_CHECK Status board_validate(Board *b, Error *err);
/* Whether a castling right has its king or rook off the standard squares. */
bool board_needs_chess960(const Board *b);
/* The rook with which that side may castle short or long, or NO_SQUARE. */
Square board_castling_rook(const Board *b, Color c, bool is_short);

/* The pieces of both sides that attack s, with sliders stopped by `occupied`. */
static inline Bitboard board_attackers(const Board *b, Square s, Bitboard occupied) {
    return (attacks_pawn(WHITE, s) & board_pieces(b, BLACK, PAWN)) |
           (attacks_pawn(BLACK, s) & board_pieces(b, WHITE, PAWN)) |
           (attacks_knight(s) & b->by_type[KNIGHT]) | (attacks_king(s) & b->by_type[KING]) |
           (attacks_bishop(s, occupied) & board_diagonal_sliders(b)) |
           (attacks_rook(s, occupied) & board_straight_sliders(b));
}
static inline Bitboard board_checkers(const Board *b) {
    return board_attackers(b, board_king(b, board_side(b)), board_occupied(b)) &
           b->by_color[b->side ^ 1];
}
static inline bool board_in_check(const Board *b) { return board_checkers(b) != 0; }
/* Every square that one side attacks, with sliders stopped by `occupied`. */
Bitboard board_attacked_by(const Board *b, Color c, Bitboard occupied);

/* The type that a legal move captures, or NO_PIECE_TYPE. */
static inline PieceType move_captured(const Board *b, Move m) {
    if (move_kind(m) == MOVE_EN_PASSANT) return PAWN;
    return move_kind(m) == MOVE_CASTLING ? NO_PIECE_TYPE : piece_type(b->squares[move_to(m)]);
}
static inline bool move_is_capture(const Board *b, Move m) {
    return move_captured(b, m) != NO_PIECE_TYPE;
}

/* For a move that is not castling and that its piece can make: is the mover's king safe after? */
static inline bool move_keeps_king_safe(const Board *b, Move m) {
    const Square from = move_from(m), to = move_to(m), king = board_king(b, board_side(b));
    const Bitboard victim = bb_square(move_kind(m) == MOVE_EN_PASSANT ? to ^ 8 : to);
    const Bitboard occupied = (board_occupied(b) & ~bb_square(from) & ~victim) | bb_square(to);
    const Bitboard enemies = b->by_color[b->side ^ 1] & ~victim;
    return !(board_attackers(b, from == king ? to : king, occupied) & enemies);
}

/* The rare paths of board_make. */
void board_make_special(Board *b, Move m);
void board_offer_en_passant(Board *b, Square target);

static inline void board_make_null_move(Board *b) {
    b->fullmove_number += b->side;
    b->side ^= 1;
    b->en_passant = NO_SQUARE;
}

/* Plays a legal move. Put one that came from outside through move_is_legal first. */
static inline void board_make(Board *b, Move m) {
    if (__builtin_expect(move_kind(m) != MOVE_NORMAL, 0)) {
        board_make_special(b, m);
        return;
    }
    const Color us = board_side(b), them = color_other(us);
    const Square from = move_from(m), to = move_to(m);
    const Piece mover = b->squares[from], victim = b->squares[to];
    const Bitboard target = bb_square(to), path = bb_square(from) | target;
    const bool is_pawn = piece_type(mover) == PAWN, is_king = piece_type(mover) == KING;

    b->by_type[piece_type(victim)] &= ~target;
    b->by_color[them] &= ~target;
    b->by_type[piece_type(mover)] ^= path;
    b->by_color[us] ^= path;
    b->squares[from] = NO_PIECE;
    b->squares[to] = mover;
    /* Arithmetic in place of branches, which real games make unpredictable. */
    b->castling &= ~(path | is_king * bb_back_rank(us));
    b->halfmove_clock = (uint16_t)((b->halfmove_clock + 1) * (!is_pawn & (victim == NO_PIECE)));
    board_make_null_move(b);
    const bool pawn_beside = (attacks_pawn(us, to ^ 8) & board_pieces(b, them, PAWN)) != 0;
    if (is_pawn & ((from ^ to) == 16) & pawn_beside) board_offer_en_passant(b, to ^ 8);
}
