/* packed.h: a position in 40 bytes, with no hash or check information, that is cheap to replay. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "chess/board.h"

typedef struct {
    Bitboard kind[3]; /* Bit planes of 1 + PieceType; all clear on an empty square. */
    Bitboard black;
    uint8_t castling[2]; /* By Color: a bit for the file of each rook that may still castle. */
    uint8_t side;        /* The Color to move. */
    uint8_t en_passant;  /* The target square if that capture is legal, else NO_SQUARE. */
    uint8_t halfmoves;   /* Since a capture or pawn move; stops at 255. */
    uint8_t chess960;    /* Only decides how castling is written. */
    uint16_t ply;        /* 2 * (move number - 1) + side; stops at 65535. */
} PackedBoard;

static inline Bitboard packed_occupied(const PackedBoard *board) {
    return board->kind[0] | board->kind[1] | board->kind[2];
}

static inline Bitboard packed_color(const PackedBoard *board, Color color) {
    return color == WHITE ? packed_occupied(board) ^ board->black : board->black;
}

/* The pieces of one type, of both colours. */
static inline Bitboard packed_type(const PackedBoard *board, PieceType type) {
    const Bitboard code = (Bitboard)type + 1;
    return (board->kind[0] ^ ((code & 1) - 1)) & (board->kind[1] ^ ((code >> 1 & 1) - 1)) &
           (board->kind[2] ^ ((code >> 2) - 1));
}

/* By anything but the other king. */
static ALWAYS_INLINE bool packed_king_is_attacked(const PackedBoard *board, Color us) {
    const Square king = bb_first(packed_type(board, KING) & packed_color(board, us));
    const Bitboard occupied = packed_occupied(board), queens = packed_type(board, QUEEN);
    const Bitboard attackers =
        (attacks_pawn(us, king) & packed_type(board, PAWN)) |
        (attacks_knight(king) & packed_type(board, KNIGHT)) |
        (attacks_bishop(king, occupied) & (packed_type(board, BISHOP) | queens)) |
        (attacks_rook(king, occupied) & (packed_type(board, ROOK) | queens));
    return (attackers & packed_color(board, color_other(us))) != 0;
}

/* No check, and `move` neither captures nor promotes. That is the best move where one is known, or
 * else the move played, or MOVE_NONE. */
static ALWAYS_INLINE bool position_is_quiet(const PackedBoard *board, Move move) {
    const Bitboard theirs = packed_color(board, color_other((Color)board->side));
    const int is_noisy = ((int)(move != MOVE_NONE) & (int)bb_has(theirs, move_to(move))) |
                         (int)(move_kind(move) == MOVE_PROMOTION) |
                         (int)(move_kind(move) == MOVE_EN_PASSANT);
    return !(is_noisy | (int)packed_king_is_attacked(board, (Color)board->side));
}

void packed_from_board(PackedBoard *packed, const Board *board);
void packed_to_board(const PackedBoard *packed, Board *board);
void packed_start(PackedBoard *packed);
bool packed_is_start(const PackedBoard *packed);
/* For bytes that came from outside: whether they are exactly what a valid Board packs to. */
bool packed_is_valid(const PackedBoard *packed);

/* Field by field, so that a board being replayed can stay in registers. Plain assignment reads back
 * narrow stores with wide loads, which stalls. */
static ALWAYS_INLINE void packed_copy(PackedBoard *to, const PackedBoard *from) {
    to->kind[0] = from->kind[0];
    to->kind[1] = from->kind[1];
    to->kind[2] = from->kind[2];
    to->black = from->black;
    to->castling[WHITE] = from->castling[WHITE];
    to->castling[BLACK] = from->castling[BLACK];
    to->side = from->side;
    to->en_passant = from->en_passant;
    to->halfmoves = from->halfmoves;
    to->chess960 = from->chess960;
    to->ply = from->ply;
}

/* The rare path of packed_make. */
bool packed_make_slowly(PackedBoard *board, Move move);

/* Moves the source's bit, set or not, to the target. */
static inline Bitboard packed_carry(Bitboard plane, Bitboard source, Bitboard target) {
    const Bitboard emptied = plane & ~(source | target);
    return emptied | (-(Bitboard)((plane & source) != 0) & target);
}

/* Plays a stored move. It does not prove the move legal, but refuses any that would leave a board
 * unsafe to work with, such as one without a king. */
static ALWAYS_INLINE bool packed_make(PackedBoard *board, Move move) {
    const Square from = move_from(move), to = move_to(move);
    const Bitboard source = bb_square(from), target = bb_square(to);
    const Bitboard if_black = -(Bitboard)board->side, occupied = packed_occupied(board);
    const Bitboard ours = board->black ^ (occupied & ~if_black);
    const Bitboard pawns = board->kind[0] & ~(board->kind[1] | board->kind[2]);
    const Bitboard kings = board->kind[1] & board->kind[2],
                   if_pawn = -(Bitboard)((pawns & source) != 0);
    const Bitboard takers =
        -(Bitboard)((from ^ to) == 16) & (target << 1 | target >> 1) & pawns & ~ours;
    /* One test for every rare case, as real games make several tests unpredictable. */
    const Bitboard rare = (source & ~ours) | (target & (ours | kings)) | move >> 12 |
                          (if_pawn & (takers | (target & (BB_RANK_1 | BB_RANK_8))));
    if (UNLIKELY(rare)) {
        PackedBoard copy;
        packed_copy(&copy, board);
        const bool is_played = packed_make_slowly(&copy, move);
        packed_copy(board, &copy);
        return is_played;
    }
    board->kind[0] = packed_carry(board->kind[0], source, target);
    board->kind[1] = packed_carry(board->kind[1], source, target);
    board->kind[2] = packed_carry(board->kind[2], source, target);
    board->black = (board->black & ~(source | target)) | (if_black & target);
    if (board->castling[WHITE] | board->castling[BLACK]) {
        const Bitboard lost =
            source | target | (kings & source ? bb_back_rank((Color)board->side) : 0);
        board->castling[WHITE] &= (uint8_t)~lost;
        board->castling[BLACK] &= (uint8_t) ~(lost >> 56);
    }
    const unsigned if_quiet = -(unsigned)!(if_pawn | (occupied & target));
    board->halfmoves = (uint8_t)((board->halfmoves + (board->halfmoves < UINT8_MAX)) & if_quiet);
    board->ply += board->ply < UINT16_MAX;
    board->side ^= 1;
    board->en_passant = NO_SQUARE;
    return true;
}
