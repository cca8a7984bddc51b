#include "chess/move_text.h"

#include "chess/movegen.h"

char *square_write(Square s, char *out) {
    out[0] = (char)('a' + square_file(s));
    out[1] = (char)('1' + square_rank(s));
    return out + 2;
}

Square square_parse(const char *text) {
    if (text[0] < 'a' || text[0] > 'h' || text[1] < '1' || text[1] > '8') return NO_SQUARE;
    return square_make(text[0] - 'a', text[1] - '1');
}

static bool is_standard_castling(Move m) {
    return move_kind(m) == MOVE_CASTLING && square_file(move_from(m)) == SQ_E1 &&
           bb_has(BB_FILE_A | BB_FILE_H, move_to(m));
}

static size_t finish(const char *start, char *end) {
    *end = '\0';
    return (size_t)(end - start);
}

static char *write_text(const char *text, char *out) {
    while (*text) *out++ = *text++;
    return out;
}

size_t move_to_uci(Move m, bool chess960, char out[MOVE_TEXT_SIZE]) {
    if (m == MOVE_NONE) return finish(out, write_text("0000", out));
    const Square to = !chess960 && is_standard_castling(m) ? castling_king_to(m) : move_to(m);
    char *at = square_write(to, square_write(move_from(m), out));
    if (move_kind(m) == MOVE_PROMOTION) *at++ = piece_letter(piece_make(BLACK, move_promotion(m)));
    return finish(out, at);
}

static Move promotion_from_letter(Square from, Square to, char letter) {
    for (PieceType t = KNIGHT; t <= QUEEN; t++)
        if (letter == piece_letter(piece_make(BLACK, t)) ||
            letter == piece_letter(piece_make(WHITE, t)))
            return move_make_promotion(from, to, t);
    return MOVE_NONE;
}

/* The move that two squares would mean on this board, legal or not. */
static Move move_from_squares(const Board *b, Square from, Square to) {
    const PieceType mover = piece_type(b->squares[from]);
    if (mover == PAWN && to == b->en_passant) return move_make_kind(from, to, MOVE_EN_PASSANT);
    if (mover == KING && bb_has(b->by_color[b->side] & b->castling, to))
        return move_make_kind(from, to, MOVE_CASTLING);
    if (mover == KING && square_file(from) == SQ_E1 && (to == from + 2 || to == from - 2))
        return move_make_kind(from, to > from ? from + 3 : from - 4, MOVE_CASTLING);
    return move_make(from, to);
}

Move move_from_uci(const Board *b, const char *text, size_t length) {
    if (length != 4 && length != 5) return MOVE_NONE;
    const Square from = square_parse(text), to = square_parse(text + 2);
    if (from == NO_SQUARE || to == NO_SQUARE) return MOVE_NONE;
    const Move m =
        length == 5 ? promotion_from_letter(from, to, text[4]) : move_from_squares(b, from, to);
    return move_is_legal(b, m) ? m : MOVE_NONE;
}

/* As much of the from-square as tells this piece from others that may legally go there. */
static char *write_origin(const Board *b, Move m, char *out) {
    const Square from = move_from(m), to = move_to(m);
    const Piece mover = b->squares[from];
    Bitboard others = attacks_piece(mover, to, board_occupied(b)) & ~bb_square(from) &
                      board_pieces(b, piece_color(mover), piece_type(mover));
    Bitboard rivals = 0;
    while (others) {
        const Square other = bb_pop(&others);
        if (move_keeps_king_safe(b, move_make(other, to))) rivals |= bb_square(other);
    }
    const bool file_shared = (rivals & bb_file(square_file(from))) != 0;
    const bool rank_shared = (rivals & bb_rank(square_rank(from))) != 0;
    if (rivals && (!file_shared || rank_shared)) *out++ = (char)('a' + square_file(from));
    if (file_shared) *out++ = (char)('1' + square_rank(from));
    return out;
}

static char *write_san_body(const Board *b, Move m, char *out) {
    if (move_kind(m) == MOVE_CASTLING)
        return write_text(castling_is_short(m) ? "O-O" : "O-O-O", out);
    const PieceType mover = piece_type(b->squares[move_from(m)]);
    if (mover != PAWN) {
        *out++ = piece_letter(piece_make(WHITE, mover));
        out = write_origin(b, m, out);
    }
    if (move_is_capture(b, m)) {
        if (mover == PAWN) *out++ = (char)('a' + square_file(move_from(m)));
        *out++ = 'x';
    }
    out = square_write(move_to(m), out);
    if (move_kind(m) == MOVE_PROMOTION) {
        *out++ = '=';
        *out++ = piece_letter(piece_make(WHITE, move_promotion(m)));
    }
    return out;
}

size_t move_to_san(const Board *b, Move m, char out[MOVE_TEXT_SIZE]) {
    char *at = write_san_body(b, m, out);
    Board after = *b;
    board_make(&after, m);
    if (board_in_check(&after)) *at++ = movegen_has_move(&after) ? '+' : '#';
    return finish(out, at);
}
