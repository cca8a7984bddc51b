#include "chess/san_parse.h"

#include <string.h>

#include "base/macros.h"
#include "chess/move_text.h"
#include "chess/movegen.h"

enum { MAX_WORD = 24 };

/* The ASCII for the character at *at, which moves past it; 0 for one that no move holds. */
static char next_ascii(const unsigned char **at, const unsigned char *end) {
    const unsigned char *c = *at;
    if (c[0] < 0x80) return (char)*(*at)++;
    if (end - c >= 2 && c[0] == 0xc3 && c[1] == 0x97) { /* The multiplication sign. */
        *at += 2;
        return 'x';
    }
    if (end - c >= 2 && c[0] == 0xc2 && c[1] == 0xb1) { /* "±" judges the position. */
        *at += 2;
        return '=';
    }
    if (c[0] == 0x96 || c[0] == 0x97 || c[0] == 0xd7 || c[0] == 0x86) { /* As in Windows-1252. */
        ++*at;
        return c[0] == 0xd7 ? 'x' : c[0] == 0x86 ? '+' : '-';
    }
    if (end - c < 3 || c[0] != 0xe2) return 0;
    *at += 3;
    if (c[1] == 0x99 && c[2] >= 0x94 && c[2] <= 0x9f) return "KQRBNP"[(c[2] - 0x94) % 6];
    if (c[1] == 0x80 && c[2] >= 0x90 && c[2] <= 0x95) return '-';   /* Dashes. */
    if (c[1] == 0x80 && (c[2] == 0xa0 || c[2] == 0xa1)) return '+'; /* Daggers mark checks. */
    if (c[1] == 0x88 && (c[2] == 0x93 || c[2] == 0x9e)) return '='; /* Judgements: "∓", "∞", */
    if (c[1] == 0xa9 && (c[2] == 0xb1 || c[2] == 0xb2)) return '='; /* "⩱" and "⩲". */
    return 0;
}

static bool drop_suffix(char *text, size_t *length, const char *suffix) {
    const size_t size = strlen(suffix);
    if (*length <= size || memcmp(text + *length - size, suffix, size) != 0) return false;
    text[ *length -= size] = '\0';
    return true;
}

/* Copies the word as ASCII without the marks at its end. Returns the length, or 0. */
static size_t plain_word(const char *text, size_t length, char plain[MAX_WORD + 1]) {
    if (length > MAX_WORD) return 0;
    const unsigned char *at = (const unsigned char *)text, *end = at + length;
    size_t size = 0;
    while (at < end)
        if (!(plain[size++] = next_ascii(&at, end))) return 0;
    do {
        /* Dashes and slashes end "+-" and "+/-", but "--" is a null move. */
        while (size > 0 && strchr(size > 2 ? "+#!?.,= -/" : "+#!?.,= ", plain[size - 1])) size--;
        plain[size] = '\0';
    } while (size > 3 && plain[size - 1] == 'p' &&
             (drop_suffix(plain, &size, "e.p") || drop_suffix(plain, &size, "ep")));
    return size;
}

static PieceType type_of_letter(char letter) {
    switch (letter) {
    case 'P': return PAWN;
    case 'N':
    case 'n': return KNIGHT;
    case 'B':
    case 'b': return BISHOP;
    case 'R':
    case 'r': return ROOK;
    case 'Q':
    case 'q': return QUEEN;
    case 'K':
    case 'k': return KING;
    default: return NO_PIECE_TYPE;
    }
}

static bool is_file(char c) { return c >= 'a' && c <= 'h'; }
static bool is_rank(char c) { return c >= '1' && c <= '8'; }

static bool read_special(const char *plain, SanWord *word) {
    static const char *const null_moves[] = {"--", "Z0", "0000", "@@@@"};
    for (size_t i = 0; i < COUNT_OF(null_moves); i++) {
        word->form = SAN_NULL_MOVE;
        if (strcmp(plain, null_moves[i]) == 0) return true;
    }
    int letters = 0;
    for (const char *c = plain; *c; letters++) {
        if (*c != 'O' && *c != '0' && *c != 'o') return false;
        c += c[1] == '-' && c[2] ? 2 : 1;
    }
    word->form = letters == 2 ? SAN_SHORT_CASTLE : SAN_LONG_CASTLE;
    return letters == 2 || letters == 3;
}

/* Reads what stands before the target square: [piece] [file] [rank] [x or -]. */
static bool read_origin(const char *c, const char *end, SanWord *word) {
    PieceType type = NO_PIECE_TYPE;
    if (c < end && *c != 'b' && (type = type_of_letter(*c)) != NO_PIECE_TYPE) c++;
    const bool has_file = c < end && is_file(*c);
    word->sources = has_file ? bb_file(*c++ - 'a') : ~(Bitboard)0;
    const bool has_rank = c < end && is_rank(*c);
    if (has_rank) word->sources &= bb_rank(*c++ - '1');
    const bool takes = c < end && (*c == 'x' || *c == 'X' || *c == ':');
    if (takes || (c < end && *c == '-')) c++;

    if (type == NO_PIECE_TYPE && !(has_file && has_rank)) type = PAWN;
    if (type == PAWN && !has_file && !takes) word->sources &= bb_file(square_file(word->to));
    word->type = (uint8_t)type;
    return c == end;
}

bool san_read_word(const char *text, size_t length, SanWord *word) {
    char plain[MAX_WORD + 1];
    size_t size = plain_word(text, length, plain);
    *word = (SanWord){.form = SAN_MOVE, .promotion = NO_PIECE_TYPE};
    if (size < 2) return false;
    if (strchr("O0o-Z@", plain[0])) return read_special(plain, word);
    if (!is_rank(plain[size - 1])) {
        word->promotion = (uint8_t)type_of_letter(plain[--size]);
        if (word->promotion == NO_PIECE_TYPE || word->promotion == PAWN) return false;
        if (plain[size - 1] == '=' || plain[size - 1] == '/') size--;
    }
    if (size < 2 || !is_file(plain[size - 2]) || !is_rank(plain[size - 1])) return false;
    word->to = (uint8_t)square_parse(plain + size - 2);
    return read_origin(plain, plain + size - 2, word);
}

static SanFit resolve_castling(const Board *board, bool is_short, Move *move) {
    const Square rook = board_castling_rook(board, board_side(board), is_short);
    if (rook == NO_SQUARE) return SAN_ILLEGAL;
    *move = move_make_kind(board_king(board, board_side(board)), rook, MOVE_CASTLING);
    return move_is_legal(board, *move) ? SAN_FITS : SAN_ILLEGAL;
}

/* A king's move that names both squares, as e1g1 and e1h1 do. */
static SanFit resolve_castling_by_squares(const Board *board, const SanWord *word, Move *move) {
    const Square king = board_king(board, board_side(board));
    if (word->sources != bb_square(king) || word->promotion != NO_PIECE_TYPE) return SAN_ILLEGAL;
    if (word->type != KING && word->type != NO_PIECE_TYPE) return SAN_ILLEGAL;
    if (resolve_castling(board, word->to > king, move) != SAN_FITS) return SAN_ILLEGAL;
    return word->to == move_to(*move) || word->to == castling_king_to(*move) ? SAN_FITS
                                                                             : SAN_ILLEGAL;
}

/* The move of the piece on `from`, which may be illegal. A promotion with no piece gets a queen. */
static Move candidate(const Board *board, const SanWord *word, Square from) {
    const Square to = word->to;
    if (word->promotion != NO_PIECE_TYPE)
        return word->promotion == KING ? MOVE_NONE : move_make_promotion(from, to, word->promotion);
    if (piece_type(board->squares[from]) != PAWN) return move_make(from, to);
    if (bb_has(BB_RANK_1 | BB_RANK_8, to)) return move_make_promotion(from, to, QUEEN);
    return move_make_kind(from, to, to == board->en_passant ? MOVE_EN_PASSANT : MOVE_NORMAL);
}

SanFit san_resolve(const Board *board, const SanWord *word, Move *move) {
    if (word->form == SAN_NULL_MOVE) return SAN_ILLEGAL;
    if (word->form != SAN_MOVE)
        return resolve_castling(board, word->form == SAN_SHORT_CASTLE, move);
    Bitboard sources = word->sources & board->by_color[board->side];
    if (word->type != NO_PIECE_TYPE) sources &= board->by_type[word->type];
    int fits = 0;
    while (sources) {
        const Move tried = candidate(board, word, bb_pop(&sources));
        if (!move_is_legal(board, tried)) continue;
        *move = tried;
        fits += move_kind(tried) == MOVE_PROMOTION && word->promotion == NO_PIECE_TYPE ? 4 : 1;
    }
    if (fits == 0) return resolve_castling_by_squares(board, word, move);
    return fits == 1 ? SAN_FITS : SAN_AMBIGUOUS;
}

Status san_parse(const Board *board, const char *text, size_t length, Move *move, Error *err) {
    const int shown = length < MAX_WORD ? (int)length : MAX_WORD;
    SanWord word;
    if (!san_read_word(text, length, &word))
        return error_set(err, ERR_FORMAT, "\"%.*s\" is not a move", shown, text);
    const SanFit fit = san_resolve(board, &word, move);
    if (fit == SAN_FITS) return OK;
    return error_set(err, ERR_FORMAT, "%s move %.*s", fit == SAN_ILLEGAL ? "illegal" : "ambiguous",
                     shown, text);
}
