#include "chess/history.h"

#include <string.h>

BoardHistory history_begin(const PackedBoard *board) {
    PackedBoard start;
    packed_start(&start);
    BoardHistory history = {.from_start =
                                memcmp(board, &start, offsetof(PackedBoard, halfmoves)) == 0};
    if (board->en_passant != NO_SQUARE) {
        const int forward = board->side == WHITE ? -8 : 8; /* For the pawn that stepped. */
        history_push(&history, move_make(board->en_passant - forward, board->en_passant + forward),
                     NO_PIECE_TYPE, false);
    }
    return history;
}

BoardHistory history_of_game(const Game *game) {
    PackedBoard first;
    packed_from_board(&first, &game->boards[0]);
    BoardHistory history = history_begin(&first);
    /* One move more than is kept, for the repetition mark of the oldest board. */
    for (size_t ply = game->plies - MIN(game->plies, HISTORY_BOARDS); ply < game->plies; ply++) {
        const size_t reach = MIN(ply + 1, game->boards[ply + 1].halfmove_clock);
        history_play(&history, &game->boards[ply], game->moves[ply],
                     hash_repeats(&game->hashes[ply + 1], reach));
    }
    return history;
}

static void undo(PastBoard *board, Color mover, Move move, PieceType on_target) {
    Bitboard *ours = board->pieces[mover], *theirs = board->pieces[color_other(mover)];
    const Bitboard from = bb_square(move_from(move)), to = bb_square(move_to(move));
    if (move_kind(move) == MOVE_CASTLING) {
        ours[KING] = from;
        ours[ROOK] = (ours[ROOK] & ~bb_square(castling_rook_to(move))) | to;
        return;
    }
    PieceType moved = PAWN;
    while (moved < KING && !(ours[moved] & to)) moved++;
    ours[moved] &= ~to;
    ours[move_kind(move) == MOVE_PROMOTION ? PAWN : moved] |= from;
    if (move_kind(move) == MOVE_EN_PASSANT) theirs[PAWN] |= bb_forward(color_other(mover), to);
    if (on_target < NO_PIECE_TYPE) theirs[on_target] |= to;
}

void history_boards(const BoardHistory *history, const Board *board, int count, PastBoard *boards) {
    for (Color color = WHITE; color <= BLACK; color++)
        for (PieceType type = PAWN; type <= KING; type++)
            boards[0].pieces[color][type] = board_pieces(board, color, type);
    boards[0].repeats = history->repeats & 1;
    for (int age = 1; age < count; age++) {
        const bool is_known = age <= history->length;
        boards[age] = is_known || !history->from_start ? boards[age - 1] : (PastBoard){0};
        boards[age].repeats = history->repeats >> age & 1;
        if (is_known && history->moves[age - 1] != MOVE_NONE)
            undo(&boards[age], (Color)((board->side ^ age) & 1), history->moves[age - 1],
                 (PieceType)(history->captured >> 3 * (age - 1) & 7));
    }
}
