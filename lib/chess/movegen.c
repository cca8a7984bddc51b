#include "chess/movegen.h"

/* What one pass of the generator needs; `allowed` is where a move must land to answer a check. */
typedef struct {
    const Board *board;
    Color us;
    Square king;
    Bitboard occupied, enemies, pinned, allowed;
} MoveGenerator;

KingSafety movegen_king_safety(const Board *b) {
    const Color us = board_side(b), them = color_other(us);
    const Square king = board_king(b, us);
    const Bitboard enemies = b->by_color[them];
    KingSafety safety = {.checkers = enemies & ((attacks_pawn(us, king) & b->by_type[PAWN]) |
                                                (attacks_knight(king) & b->by_type[KNIGHT]))};
    Bitboard snipers = enemies & ((attacks_bishop(king, enemies) & board_diagonal_sliders(b)) |
                                  (attacks_rook(king, enemies) & board_straight_sliders(b)));
    while (snipers) {
        const Square sniper = bb_pop(&snipers);
        const Bitboard shield = bb_between(king, sniper) & b->by_color[us];
        if (!shield) safety.checkers |= bb_square(sniper);
        if (!bb_several(shield)) safety.pinned |= shield;
    }
    return safety;
}

static inline MoveGenerator generator_for(const Board *b, KingSafety safety) {
    const Color us = board_side(b);
    MoveGenerator g = {b,
                       us,
                       board_king(b, us),
                       board_occupied(b),
                       b->by_color[color_other(us)],
                       safety.pinned,
                       ~(Bitboard)0};
    if (bb_several(safety.checkers))
        g.allowed = 0;
    else if (safety.checkers)
        g.allowed = safety.checkers | bb_between(g.king, bb_first(safety.checkers));
    return g;
}

static inline Bitboard freedom_of(const MoveGenerator *g, Square from) {
    return bb_has(g->pinned, from) ? bb_line(g->king, from) : ~(Bitboard)0;
}

static inline Move *add_targets(Move *out, Square from, Bitboard targets) {
    while (targets) *out++ = move_make(from, bb_pop(&targets));
    return out;
}

/* Each target was reached by the pawn that stands `step` squares before it. */
static inline Move *add_pawn_targets(const MoveGenerator *g, Move *out, Bitboard targets,
                                     int step) {
    for (targets &= g->allowed; targets;) {
        const Square to = bb_pop(&targets), from = to - step;
        if (!bb_has(freedom_of(g, from), to)) continue;
        if (!bb_has(BB_RANK_1 | BB_RANK_8, to))
            *out++ = move_make(from, to);
        else
            for (PieceType t = QUEEN; t >= KNIGHT; t--) *out++ = move_make_promotion(from, to, t);
    }
    return out;
}

static inline int pawn_step(Color c) { return c == WHITE ? 8 : -8; }

static inline Move *add_noisy_pawn_moves(const MoveGenerator *g, Move *out) {
    const Board *b = g->board;
    const Bitboard pawns = board_pieces(b, g->us, PAWN), ahead = bb_forward(g->us, pawns);
    const int step = pawn_step(g->us);
    out = add_pawn_targets(g, out, ((ahead & ~BB_FILE_A) >> 1) & g->enemies, step - 1);
    out = add_pawn_targets(g, out, ((ahead & ~BB_FILE_H) << 1) & g->enemies, step + 1);
    out = add_pawn_targets(g, out, ahead & ~g->occupied & (BB_RANK_1 | BB_RANK_8), step);
    if (b->en_passant == NO_SQUARE) return out;
    for (Bitboard rest = attacks_pawn(color_other(g->us), b->en_passant) & pawns; rest;) {
        const Move m = move_make_kind(bb_pop(&rest), b->en_passant, MOVE_EN_PASSANT);
        if (move_keeps_king_safe(b, m)) *out++ = m;
    }
    return out;
}

static inline Bitboard double_pushes(Color us, Bitboard single_pushes, Bitboard occupied) {
    return bb_forward(us, single_pushes & bb_rank(us == WHITE ? 2 : 5)) & ~occupied;
}

static inline Move *add_quiet_pawn_moves(const MoveGenerator *g, Move *out) {
    const Bitboard singles = bb_forward(g->us, board_pieces(g->board, g->us, PAWN)) & ~g->occupied;
    const int step = pawn_step(g->us);
    out = add_pawn_targets(g, out, singles & ~(BB_RANK_1 | BB_RANK_8), step);
    return add_pawn_targets(g, out, double_pushes(g->us, singles, g->occupied), 2 * step);
}

static inline Move *add_piece_moves(const MoveGenerator *g, Move *out, Bitboard targets) {
    const Board *b = g->board;
    const Bitboard ours = b->by_color[g->us];
    targets &= g->allowed;
    for (Bitboard rest = b->by_type[KNIGHT] & ours & ~g->pinned; rest;) {
        const Square from = bb_pop(&rest);
        out = add_targets(out, from, attacks_knight(from) & targets);
    }
    for (Bitboard rest = board_diagonal_sliders(b) & ours; rest;) {
        const Square from = bb_pop(&rest);
        const Bitboard reach = attacks_bishop(from, g->occupied);
        out = add_targets(out, from, reach & targets & freedom_of(g, from));
    }
    for (Bitboard rest = board_straight_sliders(b) & ours; rest;) {
        const Square from = bb_pop(&rest);
        const Bitboard reach = attacks_rook(from, g->occupied);
        out = add_targets(out, from, reach & targets & freedom_of(g, from));
    }
    return out;
}

static inline Move *add_king_moves(const MoveGenerator *g, Move *out, Bitboard targets) {
    const Bitboard without_king = g->occupied ^ bb_square(g->king);
    for (targets &= attacks_king(g->king); targets;) {
        const Square to = bb_pop(&targets);
        if (!(board_attackers(g->board, to, without_king) & g->enemies))
            *out++ = move_make(g->king, to);
    }
    return out;
}

/* For a king and a rook that have the right. */
static bool castling_is_legal(const Board *b, Move m) {
    const Square king = move_from(m), rook = move_to(m);
    const Square king_to = castling_king_to(m), rook_to = castling_rook_to(m);
    const Bitboard others = board_occupied(b) ^ bb_square(king) ^ bb_square(rook);
    const Bitboard king_path = bb_between(king, king_to) | bb_square(king_to);
    if (others & (king_path | bb_between(rook, rook_to) | bb_square(rook_to))) return false;

    const Bitboard enemies = b->by_color[b->side ^ 1];
    for (Bitboard rest = bb_between(king, king_to) | bb_square(king); rest;)
        if (board_attackers(b, bb_pop(&rest), board_occupied(b)) & enemies) return false;
    /* In Chess960 the rook may have been shielding the square where the king lands. */
    return !(board_attackers(b, king_to, others | bb_square(rook_to)) & enemies);
}

static inline Move *add_castling(const MoveGenerator *g, Move *out) {
    for (Bitboard rooks = g->board->castling & bb_back_rank(g->us); rooks;) {
        const Move m = move_make_kind(g->king, bb_pop(&rooks), MOVE_CASTLING);
        if (castling_is_legal(g->board, m)) *out++ = m;
    }
    return out;
}

Move *movegen_noisy(const Board *b, KingSafety safety, Move *out) {
    const MoveGenerator g = generator_for(b, safety);
    out = add_noisy_pawn_moves(&g, out);
    out = add_piece_moves(&g, out, g.enemies);
    return add_king_moves(&g, out, g.enemies);
}

Move *movegen_quiet(const Board *b, KingSafety safety, Move *out) {
    const MoveGenerator g = generator_for(b, safety);
    out = add_quiet_pawn_moves(&g, out);
    out = add_piece_moves(&g, out, ~g.occupied);
    out = add_king_moves(&g, out, ~g.occupied);
    return add_castling(&g, out);
}

Move *movegen_quiet_checks(const Board *b, KingSafety safety, Move *out) {
    MoveGenerator g = generator_for(b, safety);
    const Color them = color_other(g.us);
    const Square king = board_king(b, them);
    const Bitboard diagonal = attacks_bishop(king, g.occupied);
    const Bitboard straight = attacks_rook(king, g.occupied);
    const Bitboard checks_from[] = {attacks_pawn(them, king), attacks_knight(king), diagonal,
                                    straight, diagonal | straight};
    for (Bitboard rest = b->by_color[g.us] & ~(b->by_type[PAWN] | b->by_type[KING]); rest;) {
        const Square from = bb_pop(&rest);
        const Piece piece = b->squares[from];
        const Bitboard targets = checks_from[piece_type(piece)] & ~g.occupied & g.allowed;
        if (targets)
            out = add_targets(
                out, from, targets & attacks_piece(piece, from, g.occupied) & freedom_of(&g, from));
    }
    g.allowed &= checks_from[PAWN];
    return add_quiet_pawn_moves(&g, out);
}

void movegen_legal(const Board *b, MoveList *list) {
    const KingSafety safety = movegen_king_safety(b);
    const Move *end = movegen_quiet(b, safety, movegen_noisy(b, safety, list->moves));
    list->count = (int)(end - list->moves);
}

bool movegen_has_move(const Board *b) {
    const Square king = board_king(b, board_side(b));
    for (Bitboard steps = attacks_king(king) & ~b->by_color[b->side]; steps;)
        if (move_keeps_king_safe(b, move_make(king, bb_pop(&steps)))) return true;
    MoveList list;
    movegen_legal(b, &list);
    return list.count > 0;
}

int move_list_find(const MoveList *list, Move m) {
    for (int i = 0; i < list->count; i++)
        if (list->moves[i] == m) return i;
    return -1;
}

static bool pawn_can_play(const Board *b, Move m) {
    const Color us = board_side(b);
    const Square from = move_from(m), to = move_to(m);
    if (move_kind(m) == MOVE_EN_PASSANT)
        return to == b->en_passant && bb_has(attacks_pawn(us, from), to);
    const Bitboard single = bb_forward(us, bb_square(from)) & ~board_occupied(b);
    const Bitboard reach = single | double_pushes(us, single, board_occupied(b)) |
                           (attacks_pawn(us, from) & b->by_color[color_other(us)]);
    return bb_has(reach, to) &&
           bb_has(BB_RANK_1 | BB_RANK_8, to) == (move_kind(m) == MOVE_PROMOTION);
}

bool move_is_legal(const Board *b, Move m) {
    const Square from = move_from(m), to = move_to(m);
    const Bitboard ours = b->by_color[b->side];
    const Piece mover = b->squares[from];
    if (!bb_has(ours, from)) return false;
    if (move_kind(m) != MOVE_PROMOTION && m != move_make_kind(from, to, move_kind(m))) return false;
    if (move_kind(m) == MOVE_CASTLING)
        return piece_type(mover) == KING && bb_has(b->castling & ours, to) &&
               castling_is_legal(b, m);
    const bool can_play =
        piece_type(mover) == PAWN
            ? pawn_can_play(b, m)
            : move_kind(m) == MOVE_NORMAL &&
                  bb_has(attacks_piece(mover, from, board_occupied(b)) & ~ours, to);
    return can_play && move_keeps_king_safe(b, m);
}

bool move_mates(const Board *b, Move legal_move) {
    Board after = *b;
    board_make(&after, legal_move);
    return board_in_check(&after) && !movegen_has_move(&after);
}

uint64_t movegen_perft(const Board *b, int depth) {
    if (depth <= 0) return 1;
    MoveList list;
    movegen_legal(b, &list);
    if (depth == 1) return (uint64_t)list.count;
    uint64_t nodes = 0;
    for (int i = 0; i < list.count; i++) {
        Board next = *b;
        board_make(&next, list.moves[i]);
        nodes += movegen_perft(&next, depth - 1);
    }
    return nodes;
}
