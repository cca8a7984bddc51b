#include "chess/see.h"

static PieceType cheapest_of(const Board *b, Bitboard pieces) {
    PieceType type = PAWN;
    while (!(pieces & b->by_type[type])) type++;
    return type;
}

/* Sliders that stood behind the piece that just left. */
static Bitboard uncovered_by(const Board *b, PieceType left, Square to, Bitboard occupied) {
    Bitboard found = 0;
    if (left == PAWN || left == BISHOP || left == QUEEN)
        found |= attacks_bishop(to, occupied) & board_diagonal_sliders(b);
    if (left == ROOK || left == QUEEN)
        found |= attacks_rook(to, occupied) & board_straight_sliders(b);
    return found;
}

bool see_ge(const Board *b, Move m, int threshold) {
    if (move_kind(m) != MOVE_NORMAL) return threshold <= 0;
    const Square from = move_from(m), to = move_to(m);
    /* How far the side that took last is ahead of its goal, should it lose the piece it used. */
    int lead = see_value(piece_type(b->squares[to])) - threshold;
    if (lead < 0) return false;
    lead -= see_value(piece_type(b->squares[from]));

    Bitboard occupied = board_occupied(b) ^ bb_square(from);
    Bitboard attackers = lead < 0 ? board_attackers(b, to, occupied) : 0;
    Color last = board_side(b);
    while (lead < 0) {
        attackers &= occupied;
        const Bitboard takers = attackers & b->by_color[color_other(last)];
        if (!takers) break;
        const PieceType type = cheapest_of(b, takers);
        if (type == KING && (attackers & b->by_color[last])) break;
        occupied ^= bb_square(bb_first(takers & b->by_type[type]));
        attackers |= uncovered_by(b, type, to, occupied);
        last = color_other(last);
        lead = -lead - 1 - see_value(type);
    }
    return last == board_side(b);
}
