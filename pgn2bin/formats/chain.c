#include "pgn2bin/formats/chain.h"

#include <string.h>

#include "chess/movegen.h"

bool boards_match(const Board *a, const Board *b) {
    return a->side == b->side && a->by_color[WHITE] == b->by_color[WHITE] &&
           memcmp(a->by_type, b->by_type, PIECE_TYPE_COUNT * sizeof *a->by_type) == 0;
}

Move move_between(const Board *from, const Board *to) {
    const Bitboard changed = from->by_color[from->side] ^ to->by_color[from->side];
    if (from->side == to->side || bb_count(changed) > 4) return MOVE_NONE;
    MoveList legal;
    movegen_legal(from, &legal);
    for (int i = 0; i < legal.count; i++) {
        const Move move = legal.moves[i];
        if (move_kind(move) != MOVE_CASTLING && !bb_has(changed, move_to(move))) continue;
        Board after = *from;
        board_make(&after, move);
        if (boards_match(&after, to)) return move;
    }
    return MOVE_NONE;
}

void chain_push(GameRecord *game, const GameRecord *row) {
    const size_t i = game->plies;
    record_add_streams(game, row->streams);
    if (row->streams & STREAM_EVALS) game->evals[i] = row->evals[0];
    if (row->streams & STREAM_CLOCKS) game->clocks_s[i] = row->clocks_s[0];
    if (row->streams & STREAM_BEST) game->best[i] = row->best[0];
    if (row->streams & STREAM_HIDDEN) game->hidden[i] = row->hidden[0];
    if (row->streams & STREAM_VISITS) memcpy(game->visits[i], row->visits[0], sizeof *game->visits);
    record_push(game, row->moves[0]);
}

void chain_push_hidden(GameRecord *game, Move move) {
    record_add_streams(game, STREAM_HIDDEN);
    game->hidden[game->plies] = 1;
    record_push(game, move);
}
