#include "chess/game.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "chess/move_text.h"
#include "chess/movegen.h"

static Status reserve(Game *game, size_t positions, Error *err) {
    if (positions <= game->capacity) return OK;
    const size_t capacity = positions < 128 ? 256 : 2 * positions;
    Board *boards = realloc(game->boards, capacity * sizeof *boards);
    if (boards) game->boards = boards;
    Hash *hashes = realloc(game->hashes, capacity * sizeof *hashes);
    if (hashes) game->hashes = hashes;
    Move *moves = realloc(game->moves, capacity * sizeof *moves);
    if (moves) game->moves = moves;
    if (!boards || !hashes || !moves)
        return error_set(err, ERR_MEMORY, "out of memory for a game of %zu plies", positions);
    game->capacity = capacity;
    return OK;
}

Status game_reset(Game *game, const Board *start, Error *err) {
    Board first; /* A copy, as `start` may lie inside the game. */
    if (start)
        first = *start;
    else
        board_start(&first);
    TRY(reserve(game, 1, err));
    game->boards[0] = first;
    game->hashes[0] = zobrist_hash(&first);
    game->plies = 0;
    return OK;
}

Status game_copy(Game *game, const Game *source, Error *err) {
    const size_t plies = source->plies;
    TRY(reserve(game, plies + 1, err));
    memcpy(game->boards, source->boards, (plies + 1) * sizeof *game->boards);
    memcpy(game->hashes, source->hashes, (plies + 1) * sizeof *game->hashes);
    memcpy(game->moves, source->moves, plies * sizeof *game->moves);
    game->plies = plies;
    return OK;
}

void game_free(Game *game) {
    free(game->boards);
    free(game->hashes);
    free(game->moves);
    *game = (Game){0};
}

Status game_push(Game *game, Move m, Error *err) {
    if (!move_is_legal(game_board(game), m)) {
        char text[MOVE_TEXT_SIZE];
        move_to_uci(m, false, text);
        return error_set(err, ERR_FORMAT, "illegal move %s", text);
    }
    TRY(reserve(game, game->plies + 2, err));
    const size_t ply = game->plies++;
    Board *before = &game->boards[ply], *after = before + 1;
    *after = *before;
    board_make(after, m);
    game->moves[ply] = m;
    game->hashes[ply + 1] = zobrist_update(game->hashes[ply], before, m, after);
    return OK;
}

void game_pop(Game *game) {
    assert(game->plies > 0);
    game->plies--;
}

bool board_can_mate(const Board *b, Color c) {
    const Bitboard ours = b->by_color[c] & ~b->by_type[KING];
    const Bitboard bishops = b->by_type[BISHOP];
    if (!ours) return false;
    if (ours & (b->by_type[PAWN] | board_straight_sliders(b))) return true;
    if (ours & b->by_type[KNIGHT]) {
        /* A lone knight needs an enemy piece to wall in its king, and a queen would take it. */
        const Bitboard walls = b->by_color[color_other(c)] & ~b->by_type[KING] & ~b->by_type[QUEEN];
        return bb_several(ours) || walls;
    }
    const bool both_colors = (bishops & BB_LIGHT_SQUARES) && (bishops & ~BB_LIGHT_SQUARES);
    return both_colors || b->by_type[PAWN] || b->by_type[KNIGHT];
}

bool board_insufficient_material(const Board *b) {
    return !board_can_mate(b, WHITE) && !board_can_mate(b, BLACK);
}

GameEnding board_ending(const Board *b) {
    if (!movegen_has_move(b)) return board_in_check(b) ? GAME_CHECKMATE : GAME_STALEMATE;
    if (board_insufficient_material(b)) return GAME_INSUFFICIENT_MATERIAL;
    return b->halfmove_clock >= 100 ? GAME_FIFTY_MOVES : GAME_ONGOING;
}

static int count_occurrences(const Game *game) {
    int count = 1;
    const size_t reversible = game_board(game)->halfmove_clock;
    for (size_t back = 4; back <= game->plies && back <= reversible; back += 2)
        count += game->hashes[game->plies - back] == game_hash(game);
    return count;
}

GameEnding game_ending(const Game *game) {
    const GameEnding ending = board_ending(game_board(game));
    return ending == GAME_ONGOING && count_occurrences(game) >= 3 ? GAME_REPETITION : ending;
}

const char *game_ending_name(GameEnding ending) {
    static const char *const names[] = {
        [GAME_ONGOING] = "ongoing",
        [GAME_CHECKMATE] = "checkmate",
        [GAME_STALEMATE] = "stalemate",
        [GAME_REPETITION] = "threefold repetition",
        [GAME_FIFTY_MOVES] = "fifty-move rule",
        [GAME_INSUFFICIENT_MATERIAL] = "insufficient material",
    };
    return names[ending];
}

const char *game_result_text(const Game *game) {
    const GameEnding ending = game_ending(game);
    if (ending == GAME_ONGOING) return "*";
    if (ending != GAME_CHECKMATE) return "1/2-1/2";
    return board_side(game_board(game)) == WHITE ? "0-1" : "1-0";
}
