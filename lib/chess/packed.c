#include "chess/packed.h"

#include <string.h>

#include "chess/movegen.h"

_Static_assert(sizeof(PackedBoard) == 40, "no padding, so that boards compare as bytes");

static const PackedBoard start_position = {
    .kind = {0x2cff00000000ff2c, 0x7600000000000076, 0x9900000000000099},
    .black = 0xffff000000000000,
    .castling = {0x81, 0x81},
    .side = WHITE,
    .en_passant = NO_SQUARE,
};

void packed_start(PackedBoard *packed) { *packed = start_position; }

bool packed_is_start(const PackedBoard *packed) {
    return memcmp(packed, &start_position, sizeof *packed) == 0;
}

void packed_from_board(PackedBoard *packed, const Board *board) {
    const Bitboard *type = board->by_type;
    const uint64_t moves_done = board->fullmove_number > 0 ? board->fullmove_number - 1 : 0;
    const uint64_t ply = 2 * moves_done + board->side;
    *packed = (PackedBoard){
        .kind = {type[PAWN] | type[BISHOP] | type[QUEEN], type[KNIGHT] | type[BISHOP] | type[KING],
                 type[ROOK] | type[QUEEN] | type[KING]},
        .black = board->by_color[BLACK],
        .castling = {(uint8_t)board->castling, (uint8_t)(board->castling >> 56)},
        .side = board->side,
        .en_passant = board->en_passant,
        .halfmoves = board->halfmove_clock < UINT8_MAX ? (uint8_t)board->halfmove_clock : UINT8_MAX,
        .ply = ply < UINT16_MAX ? (uint16_t)ply : UINT16_MAX,
    };
}

void packed_to_board(const PackedBoard *packed, Board *board) {
    for (PieceType type = PAWN; type <= KING; type++)
        board->by_type[type] = packed_type(packed, type);
    board->by_type[NO_PIECE_TYPE] = 0;
    board->by_color[WHITE] = packed_color(packed, WHITE);
    board->by_color[BLACK] = packed->black;
    board->castling = packed->castling[WHITE] | (Bitboard)packed->castling[BLACK] << 56;

    /* The bit planes of each square's Piece, a rank at a time. */
    const Bitboard *type = board->by_type, empty = ~packed_occupied(packed);
    const Bitboard ones = type[KNIGHT] | type[ROOK] | type[KING];
    const Bitboard twos = type[BISHOP] | type[ROOK] | empty;
    const Bitboard fours = type[QUEEN] | type[KING] | empty;
    for (int rank = 0; rank < 8; rank++) {
        const uint64_t pieces = bb_spread_rank(ones, rank) | bb_spread_rank(twos, rank) << 1 |
                                bb_spread_rank(fours, rank) << 2 |
                                bb_spread_rank(packed->black, rank) << 3;
        memcpy(board->squares + 8 * rank, &pieces, sizeof pieces);
    }
    board->side = packed->side;
    board->en_passant = packed->en_passant;
    board->halfmove_clock = packed->halfmoves;
    board->fullmove_number = packed->ply / 2u + 1;
}

/* board_validate(), for a position with no rights to check. */
static bool has_valid_pieces(const PackedBoard *packed) {
    for (Color color = WHITE; color <= BLACK; color++) {
        const Bitboard pieces = packed_color(packed, color);
        if (bb_count(pieces & packed_type(packed, KING)) != 1 ||
            bb_count(pieces) > MAX_PIECES_A_SIDE ||
            bb_count(pieces & packed_type(packed, QUEEN)) > MAX_QUEENS_A_SIDE)
            return false;
    }
    const Color them = color_other((Color)packed->side);
    const Bitboard kings = packed_type(packed, KING);
    return !(packed_type(packed, PAWN) & (BB_RANK_1 | BB_RANK_8)) &&
           !(attacks_king(bb_first(kings)) & kings) && !packed_king_is_attacked(packed, them);
}

bool packed_is_valid(const PackedBoard *packed) {
    if (packed->side > BLACK || packed->en_passant > NO_SQUARE || packed->chess960 > 1)
        return false;
    if (packed->black & ~packed_occupied(packed)) return false;
    if (packed->kind[0] & packed->kind[1] & packed->kind[2]) return false;
    if (!packed->castling[WHITE] && !packed->castling[BLACK] && packed->en_passant == NO_SQUARE)
        return (packed->ply % 2 == packed->side || packed->ply == UINT16_MAX) &&
               has_valid_pieces(packed);
    Board board;
    Error ignored;
    packed_to_board(packed, &board);
    if (board_validate(&board, &ignored) != OK) return false;
    PackedBoard again;
    packed_from_board(&again, &board);
    again.chess960 = packed->chess960;
    again.ply = packed->ply == UINT16_MAX ? UINT16_MAX : again.ply;
    return memcmp(&again, packed, sizeof again) == 0;
}

bool packed_make_slowly(PackedBoard *board, Move move) {
    Board full;
    packed_to_board(board, &full);
    if (!move_is_legal(&full, move) || move_captured(&full, move) == KING) return false;
    board_make(&full, move);
    const uint8_t chess960 = board->chess960;
    const uint16_t ply = board->ply + (board->ply < UINT16_MAX);
    packed_from_board(board, &full);
    board->chess960 = chess960;
    board->ply = ply;
    return true;
}
