#include "chess/fen.h"

#include <stdio.h>
#include <string.h>

#include "chess/move_text.h"

enum { MAX_HALFMOVE_CLOCK = 9999, MAX_FULLMOVE_NUMBER = 999999 };

typedef struct {
    const char *at, *end;
} Span;

static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
static size_t span_length(Span s) { return (size_t)(s.end - s.at); }
static bool span_is(Span s, char c) { return span_length(s) == 1 && *s.at == c; }

/* A semicolon ends the position, as it does in EPD. */
static Span take_field(Span *text) {
    while (text->at < text->end && is_blank(*text->at)) text->at++;
    const char *start = text->at;
    while (text->at < text->end && !is_blank(*text->at) && *text->at != ';') text->at++;
    return (Span){start, text->at};
}

static Piece piece_from_letter(char letter) {
    for (int p = 0; p < PIECE_LIMIT; p++)
        if (piece_type(p) <= KING && piece_letter(p) == letter) return p;
    return NO_PIECE;
}

static Status parse_rank(Span *field, int rank, Board *b, Error *err) {
    int file = 0;
    for (; field->at < field->end && *field->at != '/' && file <= 8; field->at++) {
        const char c = *field->at;
        if (c >= '1' && c <= '8') {
            file += c - '0';
            continue;
        }
        const Piece p = piece_from_letter(c);
        if (p == NO_PIECE)
            return error_set(err, ERR_FORMAT, "rank %d holds '%c', which is not a piece", rank + 1,
                             c > ' ' && c <= '~' ? c : '?');
        if (file < 8) board_put(b, p, square_make(file, rank));
        file++;
    }
    if (file == 8) return OK;
    return error_set(err, ERR_FORMAT, "rank %d has %s than 8 squares", rank + 1,
                     file < 8 ? "fewer" : "more");
}

static Status parse_pieces(Span field, Board *b, Error *err) {
    for (int rank = 7; rank >= 0; rank--) {
        if (field.at == field.end)
            return error_set(err, ERR_FORMAT, "the board has %d ranks, not 8", 7 - rank);
        TRY(parse_rank(&field, rank, b, err));
        if (field.at < field.end) field.at++;
    }
    return field.at == field.end ? OK : error_set(err, ERR_FORMAT, "the board has over 8 ranks");
}

/* What K or Q means: the outermost rook on that wing, as a set of at most one. */
static Bitboard outermost_rook(const Board *b, Color c, bool is_short) {
    const Bitboard king = board_pieces(b, c, KING) & bb_back_rank(c);
    if (!king) return 0;
    const Bitboard wing = bb_back_rank(c) & (is_short ? ~(king - 1) : king - 1);
    const Bitboard rooks = board_pieces(b, c, ROOK) & wing;
    return rooks ? bb_square(is_short ? bb_last(rooks) : bb_first(rooks)) : 0;
}

static Status parse_castling(Span field, Board *b, Error *err) {
    if (span_is(field, '-')) return OK;
    for (; field.at < field.end; field.at++) {
        const Color c = *field.at >= 'a' ? BLACK : WHITE;
        const int letter = c == WHITE ? *field.at : *field.at - 'a' + 'A';
        if (letter == 'K' || letter == 'Q')
            b->castling |= outermost_rook(b, c, letter == 'K');
        else if (letter >= 'A' && letter <= 'H')
            b->castling |= bb_back_rank(c) & bb_file(letter - 'A');
        else
            return error_set(err, ERR_FORMAT, "castling rights must be -, KQkq or file letters");
    }
    return OK;
}

static Status parse_en_passant(Span field, Board *b, Error *err) {
    if (span_is(field, '-')) return OK;
    b->en_passant = (uint8_t)(span_length(field) == 2 ? square_parse(field.at) : NO_SQUARE);
    if (b->en_passant != NO_SQUARE) return OK;
    return error_set(err, ERR_FORMAT, "the en passant field must be - or a square");
}

/* Takes the next field only if it is a number, which stops growing at `limit`. */
static bool take_counter(Span *text, uint32_t limit, uint32_t *value) {
    Span rest = *text;
    const Span field = take_field(&rest);
    if (field.at == field.end) return false;
    uint32_t number = 0;
    for (const char *c = field.at; c < field.end; c++) {
        if (*c < '0' || *c > '9') return false;
        number = number * 10 + (uint32_t)(*c - '0');
        if (number > limit) number = limit;
    }
    *value = number;
    *text = rest;
    return true;
}

static Status parse_fields(Span *text, Board *b, Error *err) {
    const Span pieces = take_field(text), side = take_field(text);
    const Span castling = take_field(text), en_passant = take_field(text);
    if (en_passant.at == en_passant.end)
        return error_set(err, ERR_FORMAT,
                         "it needs four fields: board, side, castling, en passant");
    TRY(parse_pieces(pieces, b, err));
    if (!span_is(side, 'w') && !span_is(side, 'b'))
        return error_set(err, ERR_FORMAT, "the side to move must be w or b");
    b->side = span_is(side, 'w') ? WHITE : BLACK;
    TRY(parse_castling(castling, b, err));
    TRY(parse_en_passant(en_passant, b, err));

    uint32_t halfmoves = 0;
    if (take_counter(text, MAX_HALFMOVE_CLOCK, &halfmoves))
        take_counter(text, MAX_FULLMOVE_NUMBER, &b->fullmove_number);
    b->halfmove_clock = (uint16_t)halfmoves;
    if (b->fullmove_number == 0) b->fullmove_number = 1;
    return board_validate(b, err);
}

Status fen_parse_span(const char *text, size_t length, Board *b, size_t *used, Error *err) {
    Span rest = {text, text + length};
    Board parsed;
    board_clear(&parsed);
    Status status = parse_fields(&rest, &parsed, err);
    while (rest.at < rest.end && is_blank(*rest.at)) rest.at++;
    if (status == OK && !used && rest.at != rest.end)
        status = error_set(err, ERR_FORMAT, "only two move counters may follow the four fields");
    if (status != OK) return error_prefix(err, status, "bad FEN");
    if (used) *used = (size_t)(rest.at - text);
    *b = parsed;
    return OK;
}

Status fen_parse(const char *text, Board *b, Error *err) {
    return fen_parse_span(text, strlen(text), b, NULL, err);
}

static char *write_pieces(const Board *b, char *out) {
    for (int rank = 7; rank >= 0; rank--) {
        for (int file = 0; file < 8; file++) {
            const Piece p = b->squares[square_make(file, rank)];
            if (p != NO_PIECE)
                *out++ = piece_letter(p);
            else if (file > 0 && out[-1] <= '8')
                out[-1]++;
            else
                *out++ = '1';
        }
        *out++ = rank > 0 ? '/' : ' ';
    }
    return out;
}

static char *write_castling(const Board *b, bool shredder, char *out) {
    if (!b->castling) *out++ = '-';
    for (Color c = WHITE; c <= BLACK; c++) {
        for (int is_short = 1; is_short >= 0; is_short--) {
            const Square rook = board_castling_rook(b, c, is_short);
            if (rook == NO_SQUARE) continue;
            const bool by_wing = !shredder && bb_has(outermost_rook(b, c, is_short), rook);
            const int letter = by_wing ? "QK"[is_short] : 'A' + square_file(rook);
            *out++ = (char)(c == WHITE ? letter : letter - 'A' + 'a');
        }
    }
    return out;
}

static size_t write_fen(const Board *b, bool shredder, char *out) {
    char *at = write_pieces(b, out);
    *at++ = "wb"[b->side];
    *at++ = ' ';
    at = write_castling(b, shredder, at);
    *at++ = ' ';
    if (b->en_passant == NO_SQUARE)
        *at++ = '-';
    else
        at = square_write(b->en_passant, at);
    const size_t length = (size_t)(at - out);
    return length + (size_t)snprintf(at, FEN_SIZE - length, " %u %u", (unsigned)b->halfmove_clock,
                                     (unsigned)b->fullmove_number);
}

size_t fen_write(const Board *b, char out[FEN_SIZE]) { return write_fen(b, false, out); }
size_t fen_write_shredder(const Board *b, char out[FEN_SIZE]) { return write_fen(b, true, out); }
