#include "search/position_stack.h"

#include <string.h>

#include "chess/movegen.h"

void positions_start(PositionStack *t, const Game *game, int mover_elo, int opponent_elo) {
    const Board *root = game_board(game);
    const size_t history =
        MIN(MIN(game->plies, root->halfmove_clock), (size_t)POSITION_STACK_HISTORY);
    t->ply = 0;
    t->boards[0] = *root;
    t->reversible[0] = (uint8_t)history;
    memcpy(&t->hashes[POSITION_STACK_HISTORY - history], &game->hashes[game->plies - history],
           (history + 1) * sizeof(Hash));
    t->moves[0] = game->plies >= 2 ? game->moves[game->plies - 2] : MOVE_NONE;
    t->moves[1] = game->plies >= 1 ? game->moves[game->plies - 1] : MOVE_NONE;
    t->elo[root->side] = (uint16_t)mover_elo;
    t->elo[root->side ^ 1] = (uint16_t)opponent_elo;
    t->root_history = history_of_game(game);
    t->clocks = clocks_unknown();
}

static bool repeats(const PositionStack *t) {
    const Hash *now = &t->hashes[POSITION_STACK_HISTORY + t->ply];
    int seen = 0;
    for (int back = 4; back <= t->reversible[t->ply]; back += 2)
        if (now[-back] == *now && (back < t->ply || ++seen == 2)) return true;
    return false;
}

bool positions_is_draw(const PositionStack *t) {
    const Board *b = positions_board(t);
    if (b->halfmove_clock >= 100) return board_ending(b) != GAME_CHECKMATE;
    if (!(b->by_type[PAWN] | board_straight_sliders(b)) && board_insufficient_material(b))
        return true;
    return repeats(t);
}

static BoardHistory history_of_line(const PositionStack *t) {
    BoardHistory history = t->root_history;
    for (int ply = MAX(t->ply - HISTORY_BOARDS, 0); ply < t->ply; ply++) {
        const Hash *after = &t->hashes[POSITION_STACK_HISTORY + ply + 1];
        history_play(&history, &t->boards[ply], t->moves[2 + ply],
                     hash_repeats(after, t->reversible[ply + 1]));
    }
    return history;
}

void positions_sample(const PositionStack *t, Sample *sample) {
    sample_from_board(sample, positions_board(t));
    sample->previous[0] = positions_last_move(t);
    sample->previous[1] = t->moves[t->ply];
    sample->elo[WHITE] = t->elo[WHITE];
    sample->elo[BLACK] = t->elo[BLACK];
    sample->context.history = history_of_line(t);
    sample->context.clocks = t->clocks;
}
