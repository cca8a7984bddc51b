#include "engine/selfplay/game.h"

#include <string.h>

#include "engine/core/game_pgn.h"

/* The record starts after these moves, so that no net is taught to play them. */
static Board random_opening(int plies, Rng *rng) {
    for (;;) {
        Board board;
        board_start(&board);
        for (int ply = 0; board_ending(&board) == GAME_ONGOING; ply++) {
            if (ply == plies) return board;
            MoveList list;
            movegen_legal(&board, &list);
            board_make(&board, list.moves[rng_below(rng, (uint64_t)list.count)]);
        }
    }
}

static WhiteEval white_eval(SearchScore score, Color mover) {
    if (!score.is_mate) return eval_from_cp(mover == WHITE ? score.value : -score.value);
    if (score.value > 0) return eval_from_mate(mover, (unsigned long)score.value);
    return eval_from_mate(color_other(mover), (unsigned long)-score.value);
}

static void record_move(GameRecord *record, const SearchResult *result, Color mover,
                        bool with_eval) {
    const size_t ply = record->plies;
    record_add_streams(record,
                       (with_eval ? STREAM_EVALS : 0) | (result->visit_count ? STREAM_VISITS : 0));
    if (with_eval) record->evals[ply] = white_eval(result->position_score, mover);
    if (result->visit_count) memcpy(record->visits[ply], result->visits, sizeof result->visits);
    record_push(record, result->best);
}

static Status play_moves(Search *search, const SelfPlayRules *rules, Game *game, GameRecord *record,
                         Error *err) {
    const SearchLimits limits = {.nodes = rules->nodes};
    while (game->plies < (size_t)rules->max_plies && game_ending(game) == GAME_ONGOING) {
        if (game->plies == (size_t)rules->sampled_plies)
            TRY(search_set_option(search, "Temperature", "0", err));
        SearchResult result;
        TRY(search_run(search, game, &limits, NULL, &result, err));
        record_move(record, &result, board_side(game_board(game)), rules->records_evals);
        TRY(game_push(game, result.best, err));
    }
    record->info.outcome = game_outcome_on_board(game);
    return OK;
}

Status selfplay_game(Search *search, const SelfPlayRules *rules, uint64_t seed, Game *game,
                     GameRecord *record, Error *err) {
    Rng rng = rng_seeded(seed, 1);
    const Board start = random_opening(rules->random_plies, &rng);
    TRY(game_reset(game, &start, err));
    record_clear(record);
    packed_from_board(&record->start, &start);
    search_new_game(search, seed);
    const SearchOptions options = *search_options(search);
    const Status status = play_moves(search, rules, game, record, err);
    search_set_options(search, &options);
    return status;
}
