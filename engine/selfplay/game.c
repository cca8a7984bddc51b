#include "engine/selfplay/game.h"

#include <string.h>

#include "engine/core/game_pgn.h"
#include "engine/selfplay/opening.h"

static WhiteEval white_eval(SearchScore score, Color mover) {
    if (!score.is_mate) return eval_from_cp(mover == WHITE ? score.value : -(long)score.value);
    if (score.value > 0) return eval_from_mate(mover, (unsigned long)score.value);
    return eval_from_mate(color_other(mover), (unsigned long)-(long)score.value);
}

static void record_move(GameRecord *record, const SearchedMove *found, Color mover) {
    const size_t ply = record->plies;
    const bool has_eval = found->choice.has_score, has_visits = found->visits[0].count > 0;
    record_add_streams(record, (has_eval ? STREAM_EVALS : 0) | (has_visits ? STREAM_VISITS : 0));
    if (has_eval) record->evals[ply] = white_eval(found->choice.score, mover);
    if (has_visits) memcpy(record->visits[ply], found->visits, sizeof found->visits);
    record_push(record, found->choice.move);
}

static Status play_moves(Mover *mover, const SelfplayRules *rules, Game *game, GameRecord *record,
                         Error *err) {
    ScoreRuns runs = {0};
    Outcome *outcome = &record->info.outcome;
    while (*outcome == OUTCOME_UNKNOWN && game->plies < (size_t)rules->max_plies &&
           !mover->signals->stop) {
        const bool samples = game->plies < (size_t)rules->sampled_plies;
        SearchedMove found;
        TRY(mover_search(mover, game, rules->chess960, samples, &found, err));
        record_move(record, &found, board_side(game_board(game)));
        adjudication_count(&runs, &rules->adjudication, game_board(game), &found.choice);
        TRY(game_push(game, found.choice.move, err));
        *outcome = game_outcome_on_board(game);
        if (*outcome == OUTCOME_UNKNOWN)
            *outcome = adjudication_outcome(&runs, &rules->adjudication);
    }
    return OK;
}

/* An opening that comes round again would give the same game again. */
static int random_plies_of(const SelfplayRules *rules, int64_t number, int attempt) {
    if (rules->random_plies > 0) return rules->random_plies;
    const bool is_fresh = rules->book && number <= book_capacity(rules->book);
    return attempt == 0 && (rules->random_plies == 0 || is_fresh) ? 0 : OPENING_RANDOM_PLIES;
}

Status selfplay_game(Mover *mover, const SelfplayRules *rules, int64_t number, int attempt,
                     Game *game, GameRecord *record, Error *err) {
    const uint64_t seed = rng_seeded(rules->seed, (uint64_t)number).state;
    Rng rng = rng_seeded(seed, 1 + (uint64_t)attempt);
    TRY(opening_draw(rules->book, number - 1, random_plies_of(rules, number, attempt), &rng, game,
                     err));
    record_clear(record);
    game_id_set_number(&record->id, (uint64_t)number);
    packed_from_board(&record->start, game_board(game));
    record->start.chess960 |= rules->chess960;
    TRY(mover_new_game(mover, seed, err));
    return play_moves(mover, rules, game, record, err);
}
