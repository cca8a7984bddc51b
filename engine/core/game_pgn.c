#include "engine/core/game_pgn.h"

#include <stdlib.h>

#include "chess/movegen.h"
#include "chess/pgn_fields.h"

Outcome game_outcome_on_board(const Game *game) {
    return pgn_parse_outcome(span_of(game_result_text(game)));
}

Status game_write_pgn(Buffer *out, const Game *game, Outcome unless_over, const PgnTag *tags,
                      size_t tag_count, Error *err) {
    if (game->plies > RECORD_MAX_PLIES)
        return error_set(err, ERR_LIMIT, "the game is longer than %d plies", RECORD_MAX_PLIES);
    GameRecord *record = record_create();
    if (!record) return error_no_memory(err);
    record_clear(record);
    packed_from_board(&record->start, &game->boards[0]);
    for (size_t i = 0; i < game->plies; i++) record_push(record, game->moves[i]);
    const bool is_given = unless_over != OUTCOME_UNKNOWN && movegen_has_move(game_board(game));
    record->info.outcome = is_given ? unless_over : game_outcome_on_board(game);
    const Status status = pgn_write(out, record, tags, tag_count, NULL, err);
    free(record);
    return status;
}
