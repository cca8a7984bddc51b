#include "chain/client/position.h"

#include <stdlib.h>

enum { CODE_CASTLING_ROOK = 7, CODE_BLACK = 8, CODE_EN_PASSANT = 8, CODE_BITS = 4 };

static int square_code(const Board *board, Square square) {
    const Piece piece = board->squares[square];
    if (piece == NO_PIECE) return square == board->en_passant ? CODE_EN_PASSANT : 0;
    const int kind = bb_has(board->castling, square) ? CODE_CASTLING_ROOK : piece_type(piece) + 1;
    return kind + (piece_color(piece) == BLACK ? CODE_BLACK : 0);
}

Word position_word(const Board *board) {
    Word word = {0};
    for (Square square = 0; square < SQUARE_COUNT; square++) {
        const int code = square_code(board, square);
        for (int plane = 0; plane < CODE_BITS; plane++) {
            const int bit = SQUARE_COUNT * plane + square;
            word.bytes[WORD_BYTES - 1 - bit / 8] |= (uint8_t)((code >> plane & 1) << bit % 8);
        }
    }
    return word;
}

uint16_t position_move_number(Move move) {
    const Square to = move_kind(move) == MOVE_CASTLING ? castling_king_to(move) : move_to(move);
    const int promotion = move_kind(move) == MOVE_PROMOTION ? move_promotion(move) + 1 : 0;
    return (uint16_t)(move_from(move) << 9 | to << 3 | promotion);
}

static int compare_moves(const void *a, const void *b) {
    return position_move_number(*(const Move *)a) - position_move_number(*(const Move *)b);
}

void position_legal_moves(const Board *board, MoveList *list) {
    movegen_legal(board, list);
    qsort(list->moves, (size_t)list->count, sizeof *list->moves, compare_moves);
}

Move position_find_move(const Board *board, uint64_t number) {
    MoveList list;
    movegen_legal(board, &list);
    for (int i = 0; i < list.count; i++)
        if (position_move_number(list.moves[i]) == number) return list.moves[i];
    return MOVE_NONE;
}

const char *position_result_text(ChainResult result) {
    static const char *const texts[] = {"*", "1-0", "0-1", "1/2-1/2", "*"};
    return texts[result];
}

const char *position_ending_name(int ending) {
    static const char *const names[ENDING_LAST + 1] = {
        NULL,          "checkmate",
        "stalemate",   "threefold repetition",
        "fifty moves", "insufficient material",
        "resignation", "timeout",
        "agreed draw", "no-show",
        "cancelled",   "abandoned",
    };
    return names[ending];
}

const char *position_side_name(Color side) { return side == WHITE ? "white" : "black"; }
