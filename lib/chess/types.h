/* types.h: squares, pieces, bitboards and moves. Shards store these numbers, so none may change. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum { WHITE, BLACK } Color;
typedef enum { PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, NO_PIECE_TYPE } PieceType;
enum { COLOR_COUNT = 2, PIECE_TYPE_COUNT = 6, SQUARE_COUNT = 64 };

static inline Color color_other(Color c) { return (Color)(c ^ 1); }

/* color * 8 + type. An empty square holds NO_PIECE, whose type is NO_PIECE_TYPE. */
typedef uint8_t Piece;
enum { NO_PIECE = NO_PIECE_TYPE, PIECE_LIMIT = 16 };

static inline Piece piece_make(Color c, PieceType t) { return (Piece)(c * 8 + t); }
static inline PieceType piece_type(Piece p) { return (PieceType)(p & 7); }
static inline Color piece_color(Piece p) { return (Color)(p >> 3); }
static inline char piece_letter(Piece p) { return "PNBRQK..pnbrqk.."[p]; }

/* rank * 8 + file, both counted from 0: a1 = 0, b1 = 1, h8 = 63. */
typedef int Square;
enum { SQ_A1, SQ_B1, SQ_C1, SQ_D1, SQ_E1, SQ_F1, SQ_G1, SQ_H1 };
enum { SQ_A8 = 56, SQ_B8, SQ_C8, SQ_D8, SQ_E8, SQ_F8, SQ_G8, SQ_H8, NO_SQUARE };

static inline Square square_make(int file, int rank) { return rank * 8 + file; }
static inline int square_file(Square s) { return s & 7; }
static inline int square_rank(Square s) { return s >> 3; }
/* The square as that side sees it, with its own pieces starting at the bottom. */
static inline Square square_relative(Color c, Square s) { return s ^ ((int)c * 56); }

/* Bit n stands for square n. */
typedef uint64_t Bitboard;
#define BB_FILE_A UINT64_C(0x0101010101010101)
#define BB_FILE_H UINT64_C(0x8080808080808080)
#define BB_RANK_1 UINT64_C(0x00000000000000ff)
#define BB_RANK_8 UINT64_C(0xff00000000000000)
#define BB_LIGHT_SQUARES UINT64_C(0x55aa55aa55aa55aa)

static inline Bitboard bb_square(Square s) { return (Bitboard)1 << s; }
static inline Bitboard bb_file(int file) { return BB_FILE_A << file; }
static inline Bitboard bb_rank(int rank) { return BB_RANK_1 << (8 * rank); }
static inline Bitboard bb_back_rank(Color c) { return c == WHITE ? BB_RANK_1 : BB_RANK_8; }
static inline Bitboard bb_flip_ranks(Bitboard b) { return __builtin_bswap64(b); }
static inline Bitboard bb_forward(Color c, Bitboard b) { return c == WHITE ? b << 8 : b >> 8; }
static inline bool bb_has(Bitboard b, Square s) { return (b >> s) & 1; }
static inline bool bb_several(Bitboard b) { return (b & (b - 1)) != 0; }
static inline int bb_count(Bitboard b) { return __builtin_popcountll(b); }

/* Byte i of the result is bit i of the rank. */
static inline uint64_t bb_spread_rank(Bitboard set, int rank) {
    const uint64_t copies = (set >> 8 * rank & 0xff) * BB_FILE_A & UINT64_C(0x8040201008040201);
    return (copies + UINT64_C(0x7f7f7f7f7f7f7f7f)) >> 7 & BB_FILE_A;
}

/* These three need a set that is not empty. */
static inline Square bb_first(Bitboard b) { return __builtin_ctzll(b); }
static inline Square bb_last(Bitboard b) { return 63 - __builtin_clzll(b); }
static inline Square bb_pop(Bitboard *b) {
    const Square s = bb_first(*b);
    *b &= *b - 1;
    return s;
}

/* Bits 0-5: from. 6-11: to. 12-13: the promoted type minus KNIGHT, else 0. 14-15: MoveKind.
 * Castling is the king taking its own rook, in standard chess too. */
typedef uint16_t Move;
typedef enum { MOVE_NORMAL, MOVE_PROMOTION, MOVE_EN_PASSANT, MOVE_CASTLING } MoveKind;
enum { MOVE_NONE = 0 };

static inline Move move_make(Square from, Square to) { return (Move)(from | to << 6); }
static inline Move move_make_kind(Square from, Square to, MoveKind kind) {
    return (Move)(move_make(from, to) | kind << 14);
}
static inline Move move_make_promotion(Square from, Square to, PieceType t) {
    return (Move)(move_make_kind(from, to, MOVE_PROMOTION) | (t - KNIGHT) << 12);
}
static inline Square move_from(Move m) { return m & 63; }
static inline Square move_to(Move m) { return (m >> 6) & 63; }
static inline MoveKind move_kind(Move m) { return (MoveKind)(m >> 14); }
/* Only for a MOVE_PROMOTION. */
static inline PieceType move_promotion(Move m) { return (PieceType)(((m >> 12) & 3) + KNIGHT); }

/* Where the king and the rook of a MOVE_CASTLING end up. */
static inline bool castling_is_short(Move m) { return move_to(m) > move_from(m); }
static inline Square castling_king_to(Move m) {
    return (move_from(m) & 56) + (castling_is_short(m) ? SQ_G1 : SQ_C1);
}
static inline Square castling_rook_to(Move m) {
    return (move_from(m) & 56) + (castling_is_short(m) ? SQ_F1 : SQ_D1);
}
