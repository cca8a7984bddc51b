#include "engine/core/move_input.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "chess/move_text.h"
#include "chess/movegen.h"
#include "chess/san_parse.h"

enum { SHOWN_BYTES = 24 };

static const char *const type_names[] = {"pawn",  "knight", "bishop", "rook",
                                         "queen", "king",   "piece"};

static void put_square(Buffer *why, Square square) {
    char text[2];
    square_write(square, text);
    buffer_append(why, text, sizeof text);
}

/* Writes `before`, "the rook on a1", and `after`. */
static void put_piece(Buffer *why, const char *before, const Board *b, Square square,
                      const char *after) {
    buffer_printf(why, "%sthe %s on ", before, type_names[piece_type(b->squares[square])]);
    put_square(why, square);
    buffer_puts(why, after);
}

static void explain_castling(Buffer *why, const Board *b, bool is_short) {
    const Color us = board_side(b);
    const Square king = board_king(b, us), rook = board_castling_rook(b, us, is_short);
    if (rook == NO_SQUARE) {
        buffer_printf(why, "%s has lost the right to castle %s", color_name(us),
                      is_short ? "short" : "long");
        return;
    }
    const Move m = move_make_kind(king, rook, MOVE_CASTLING);
    const Square king_to = castling_king_to(m), rook_to = castling_rook_to(m);
    const Bitboard path = bb_between(king, king_to) | bb_square(king_to) |
                          bb_between(rook, rook_to) | bb_square(rook_to);
    const Bitboard blockers = path & board_occupied(b) & ~bb_square(king) & ~bb_square(rook);
    if (blockers)
        put_piece(why, "", b, bb_first(blockers), " is in the way");
    else if (board_in_check(b))
        buffer_puts(why, "a king in check cannot castle");
    else
        buffer_puts(why, "the king would cross or land on an attacked square");
}

/* Where the piece could go if kings needed no care, and only `occupied` stood in its way. */
static Bitboard reach(const Board *b, Square from, Bitboard occupied) {
    const Color us = board_side(b);
    if (piece_type(b->squares[from]) != PAWN)
        return attacks_piece(b->squares[from], from, occupied);
    const Bitboard step = bb_forward(us, bb_square(from)) & ~occupied;
    const bool is_home = square_rank(square_relative(us, from)) == 1;
    const Bitboard prey =
        b->by_color[color_other(us)] | (b->en_passant == NO_SQUARE ? 0 : bb_square(b->en_passant));
    return step | (is_home ? bb_forward(us, step) & ~occupied : 0) |
           (attacks_pawn(us, from) & prey);
}

static Square first_to_reach(const Board *b, Bitboard movers, Square to, Bitboard occupied) {
    while (movers) {
        const Square from = bb_pop(&movers);
        if (bb_has(reach(b, from, occupied), to)) return from;
    }
    return NO_SQUARE;
}

static void explain_danger(Buffer *why, const Board *b, Square from, Square to) {
    const bool is_king = piece_type(b->squares[from]) == KING;
    const Bitboard occupied = (board_occupied(b) & ~bb_square(from)) | bb_square(to);
    const Bitboard attackers =
        board_attackers(b, is_king ? to : board_king(b, board_side(b)), occupied) &
        b->by_color[b->side ^ 1] & ~bb_square(to);
    if (!attackers)
        buffer_puts(why, "only a pawn that reaches the last rank promotes, and not to a king");
    else if (is_king)
        put_piece(why, "", b, bb_first(attackers), " attacks that square");
    else if (attackers & board_checkers(b))
        put_piece(why, "the king is in check from ", b, bb_first(attackers & board_checkers(b)),
                  "");
    else
        put_piece(why, "it exposes the king to ", b, bb_first(attackers), "");
}

static void explain_distance(Buffer *why, const Board *b, const SanWord *word, Bitboard movers) {
    const Square blocked = first_to_reach(b, movers, word->to, 0);
    const Bitboard pawns = movers & b->by_type[PAWN];
    if (blocked != NO_SQUARE) {
        const Bitboard between = bb_between(blocked, word->to) & board_occupied(b);
        put_piece(why, "", b, between ? bb_first(between) : word->to, " is in the way");
    } else if (bb_has(attacks_pawns(board_side(b), pawns), word->to)) {
        buffer_puts(why, "there is nothing for the pawn to take on ");
        put_square(why, word->to);
    } else if (bb_several(movers)) {
        buffer_printf(why, "no %s can reach ", type_names[word->type]);
        put_square(why, word->to);
    } else {
        put_piece(why, "", b, bb_first(movers), " cannot reach ");
        put_square(why, word->to);
    }
}

static void explain_absence(Buffer *why, const Board *b, const SanWord *word) {
    const Square source = word->sources ? bb_first(word->sources) : NO_SQUARE;
    const bool is_one_square = word->sources && !bb_several(word->sources);
    if (is_one_square && bb_has(b->by_color[b->side ^ 1], source)) {
        put_piece(why, "", b, source, b->side == WHITE ? " is Black's" : " is White's");
        return;
    }
    buffer_printf(why, "%s has no %s", color_name(board_side(b)), type_names[word->type]);
    if (is_one_square) {
        buffer_puts(why, " on ");
        put_square(why, source);
    } else if (~word->sources) {
        buffer_puts(why, " that fits");
    }
}

static bool means_castling(const Board *b, const SanWord *word) {
    const Square home = square_relative(board_side(b), SQ_E1);
    return board_king(b, board_side(b)) == home && word->sources == bb_square(home) &&
           abs(word->to - home) == 2;
}

static void explain_illegal(Buffer *why, const Board *b, const SanWord *word) {
    const Bitboard ours = b->by_color[b->side];
    const Bitboard movers =
        word->sources & ours & (word->type == NO_PIECE_TYPE ? ours : b->by_type[word->type]);
    const Square from = first_to_reach(b, movers, word->to, board_occupied(b));
    if (word->form == SAN_NULL_MOVE)
        buffer_puts(why, "a player cannot pass");
    else if (word->form != SAN_MOVE)
        explain_castling(why, b, word->form == SAN_SHORT_CASTLE);
    else if (means_castling(b, word))
        explain_castling(why, b, square_file(word->to) > square_file(SQ_E1));
    else if (!movers)
        explain_absence(why, b, word);
    else if (bb_has(ours, word->to))
        put_piece(why, "", b, word->to, b->side == WHITE ? " is White's own" : " is Black's own");
    else if (from != NO_SQUARE)
        explain_danger(why, b, from, word->to);
    else
        explain_distance(why, b, word, movers);
}

static void list_candidates(Buffer *why, const Board *b, const SanWord *word) {
    MoveList legal;
    movegen_legal(b, &legal);
    for (int i = 0; i < legal.count; i++) {
        const Move m = legal.moves[i];
        if (move_to(m) != word->to || !bb_has(word->sources, move_from(m))) continue;
        if (word->type != NO_PIECE_TYPE && piece_type(b->squares[move_from(m)]) != word->type)
            continue;
        char san[MOVE_TEXT_SIZE];
        move_to_san(b, m, san);
        buffer_printf(why, "%s%s", why->size ? " or " : "say ", san);
    }
}

Status move_input_read(const Board *board, const char *text, size_t length, Move *move,
                       Error *err) {
    const int shown = (int)MIN(length, (size_t)SHOWN_BYTES);
    SanWord word;
    if (!san_read_word(text, length, &word))
        return error_set(err, ERR_FORMAT, "'%.*s' is not a move such as Nf3 or g1f3", shown, text);
    const SanFit fit = san_resolve(board, &word, move);
    if (fit == SAN_FITS) return OK;
    Buffer why = {0};
    (fit == SAN_AMBIGUOUS ? list_candidates : explain_illegal)(&why, board, &word);
    error_set(err, ERR_FORMAT, "%.*s is %s: %s", shown, text,
              fit == SAN_AMBIGUOUS ? "ambiguous" : "illegal", buffer_text(&why));
    buffer_free(&why);
    return ERR_FORMAT;
}
