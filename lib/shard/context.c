#include "shard/context.h"

#include <xxhash.h>

#include "base/bytes.h"

/* PackedBoard counts reversible plies in a byte, so a byte indexes all that could repeat. */
typedef struct {
    Hash hashes[UINT8_MAX + 1];
} RecentBoards;

static bool note_board(RecentBoards *recent, const PackedBoard *board, size_t ply) {
    const Hash hash = XXH3_64bits(board, offsetof(PackedBoard, halfmoves));
    recent->hashes[(uint8_t)ply] = hash;
    for (size_t back = 4; back <= MIN(ply, board->halfmoves); back += 2)
        if (recent->hashes[(uint8_t)(ply - back)] == hash) return true;
    return false;
}

static PieceType type_on(const PackedBoard *board, Square s) {
    const int code =
        bb_has(board->kind[0], s) | bb_has(board->kind[1], s) << 1 | bb_has(board->kind[2], s) << 2;
    return code ? (PieceType)(code - 1) : NO_PIECE_TYPE;
}

static Move move_at(const StoredGame *game, size_t ply) {
    return ply < game->plies ? load_u16(game->moves + 2 * ply) : MOVE_NONE;
}

/* A lone position or a fragment has a result too, but its last move need not be the game's. */
static bool is_whole(const StoredGame *game) { return game->start.ply == 0 && game->plies > 1; }

void stored_game_add_contexts(const StoredGame *game, Sample *samples) {
    const GameInfo *info = &game->info;
    const uint16_t first_clock_s = game->clocks && is_whole(game) ? info->base_s : CLOCK_UNKNOWN;
    const bool has_end = is_whole(game) && info->outcome != OUTCOME_UNKNOWN;
    SampleContext context = {
        .history = history_begin(&game->start),
        .clocks = {{first_clock_s, first_clock_s}, info->base_s, info->increment_s},
    };
    PackedBoard board = game->start;
    RecentBoards recent;
    note_board(&recent, &board, 0);
    for (size_t ply = 0;; ply++) {
        context.reply = move_at(game, ply + 1);
        context.plies_left = has_end ? (uint16_t)(game->plies - ply) : 0;
        if (!game->hidden || !game->hidden[ply]) samples++->context = context;
        if (ply + 1 == game->positions) return;

        if (game->clocks) context.clocks.left_s[board.side] = load_u16(game->clocks + 2 * ply);
        const Move move = move_at(game, ply);
        const PieceType on_target = type_on(&board, move_to(move));
        packed_make(&board, move);
        history_push(&context.history, move, on_target, note_board(&recent, &board, ply + 1));
    }
}
