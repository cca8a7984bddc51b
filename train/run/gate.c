#include "train/run/gate.h"

#include <inttypes.h>

#include "base/log.h"
#include "match/match.h"
#include "match/puzzles.h"
#include "model/checkpoint.h"
#include "train/run/supervision.h"

Status gate_open(Gate *gate, const GateOptions *options, PlayOptions play_options, uint64_t seed,
                 Error *err) {
    *gate = (Gate){.options = options, .play_options = play_options, .seed = seed};
    if (!options->puzzles) return OK;
    TRY(puzzle_set_read(options->puzzles, (size_t)options->max_puzzles, &gate->puzzles, err));
    const Skips *skips = &gate->puzzles.skips;
    if (skips->count > 0)
        log_warning("skipped %zu puzzles; the first: %s", skips->count, skips->first[0].message);
    return OK;
}

void gate_close(Gate *gate) { puzzle_set_free(&gate->puzzles); }

static void note_puzzle(void *context, const PuzzleScore *so_far) {
    (void)context, (void)so_far;
    watchdog_beat();
}

static void note_game(void *context, const MatchResult *so_far) {
    (void)context, (void)so_far;
    watchdog_beat();
}

static Status solve_puzzles(const Gate *gate, const Entrant *player, json_t *fields, Buffer *text,
                            Error *err) {
    const PuzzleTest test = {.entrant = player,
                             .set = &gate->puzzles,
                             .seed = gate->seed,
                             .play_options = gate->play_options,
                             .on_progress = note_puzzle};
    PuzzleScore score;
    TRY(puzzles_solve(&test, &score, err));
    if ((size_t)score.total < gate->puzzles.count) return OK;
    json_object_update_new(fields,
                           json_pack("{s:I, s:I}", "puzzles_solved", (json_int_t)score.solved,
                                     "puzzles_total", (json_int_t)score.total));
    buffer_printf(text, ", %" PRId64 " of %" PRId64 " puzzles", score.solved, score.total);
    return OK;
}

static void report_match(const MatchResult *result, int64_t opponent_step, json_t *fields,
                         Buffer *text) {
    const int64_t losses = result->games.counts[0], draws = result->games.counts[1],
                  wins = result->games.counts[2];
    const Estimate estimate = stats_estimate(&result->pairs);
    json_object_update_new(fields,
                           json_pack("{s:I, s:I, s:I, s:I, s:o, s:o, s:o}", "opponent_step",
                                     (json_int_t)opponent_step, "wins", (json_int_t)wins, "draws",
                                     (json_int_t)draws, "losses", (json_int_t)losses, "score",
                                     json_number_or_null(estimate.score), "elo",
                                     json_number_or_null(estimate.elo), "elo_err95",
                                     json_number_or_null(estimate.elo_err95)));
    buffer_printf(text, ", +%" PRId64 " =%" PRId64 " -%" PRId64 " against step %" PRId64, wins,
                  draws, losses, opponent_step);
}

static Status play_best(const Gate *gate, const Entrant *player, const char *best_path,
                        json_t *fields, Buffer *text, Error *err) {
    Net *best;
    int64_t best_step;
    TRY(checkpoint_or_net_read(best_path, &best, &best_step, err));
    Entrant *opponent = NULL;
    Status status = entrant_open_net(best, "best", &player->limit, &opponent, err);
    const Match match = {.first = player,
                         .second = opponent,
                         .games = ROUND_UP(gate->options->games, 2),
                         .seed = gate->seed,
                         .play_options = gate->play_options,
                         .observer = {.on_progress = note_game}};
    MatchResult result;
    if (status == OK) status = match_play(&match, &result, err);
    if (status == OK && outcomes_total(&result.games) == match.games)
        report_match(&result, best_step, fields, text);
    entrant_close(opponent);
    net_free(best);
    return status;
}

Status gate_run(const Gate *gate, const Net *net, const char *best_path, json_t *fields,
                Buffer *text, Error *err) {
    const Limit limit = {.nodes = gate->options->nodes};
    Entrant *player;
    TRY(entrant_open_net(net, "current", &limit, &player, err));
    Status status = gate->puzzles.count > 0 ? solve_puzzles(gate, player, fields, text, err) : OK;
    if (status == OK && gate->options->games > 0)
        status = play_best(gate, player, best_path, fields, text, err);
    entrant_close(player);
    return status;
}
