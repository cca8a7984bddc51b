#include "eval/contest.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "eval/forfeits.h"
#include "eval/match_args.h"
#include "eval/report/results.h"
#include "eval/text/table.h"
#include "eval/verdict.h"

enum {
    DEFAULT_GAMES = 100,
    DEFAULT_SPRT_GAMES = 1000000,
    MAX_FORFEITS_SHOWN = 5,
    MAX_PATH_POINTS = 512
};

static struct {
    int64_t games, book_plies;
    const char *book, *pgn, *out, *draw, *resign;
    Rules rules;
} args = {.book_plies = BOOK_MAX_PLIES, .rules.time_margin_ms = 100};

const Option contest_options[] = {
    {"games", 0, "N", "Games a match (default 100; with --sprt, 1000000)",
     OPTION_INT(&args.games, 1, MATCH_MAX_GAMES)},
    {"tc", 0, "8+0.08", "A clock: [MOVES/]SECONDS[+INCREMENT]",
     OPTION_TEXT(&match_args.time_control)},
    SEARCH_LIMIT_OPTIONS,
    {"book", 0, "FILE", "Openings, as EPD or PGN (default: built in)", OPTION_TEXT(&args.book)},
    {"book-plies", 0, "N", "Take only the first N plies of a PGN book's games",
     OPTION_INT(&args.book_plies, 0, BOOK_MAX_PLIES)},
    {"chess960", 0, NULL, "Play Chess960; a book of such positions implies it",
     OPTION_FLAG(&args.rules.chess960)},
    SPRT_OPTIONS,
    ADJUDICATION_OPTIONS(&args.draw, &args.resign),
    {"max-moves", 0, "N", "Draw a game N moves after its opening",
     OPTION_INT(&args.rules.max_moves, 1, 1e6)},
    {"time-margin", 0, "MS", "How far a clock may be overstepped (default 100)",
     OPTION_INT(&args.rules.time_margin_ms, 0, LIMIT_MAX_MS)},
    ALLOW_FORFEITS_OPTION,
    {"pgn", 0, "FILE", "Write the games, with scores", OPTION_TEXT(&args.pgn), .is_output = true},
    {"out", 0, "DIR", "Keep games and results here, so that the same command resumes",
     OPTION_TEXT(&args.out)},
    {0},
};

static Status read_rules(Rules *rules, Error *err) {
    *rules = args.rules;
    return adjudication_parse(args.draw, args.resign, &rules->adjudication, err);
}

static Status open_book(Contest *contest, Error *err) {
    Skips skips = {0};
    TRY(book_read(args.book, (size_t)args.book_plies, contest->match.seed, &contest->book, &skips,
                  err));
    warn_of_skips(&skips, "openings");
    contest->match.book = contest->book;
    return OK;
}

/* Only an earlier run of the same command may have its result replaced unasked. */
static Status open_out_dir(Contest *contest, bool force, Error *err) {
    TRY(dir_make(args.out, err));
    TRY(dir_lock(args.out, &contest->lock, err));
    TRY(path_format(&contest->result_path, err, "%s/" RESULT_FILE, args.out));
    const char *path = contest->result_path.text;
    json_t *earlier;
    if (force || !path_exists(path)) return OK;
    if (result_read(path, &earlier, err) == OK) {
        const bool is_same_kind = result_is(earlier, contest->kind);
        json_decref(earlier);
        if (is_same_kind) return OK;
        error_set(err, ERR_IO, "%s: not the result of a %s", path, contest->kind);
    }
    const Error why = *err;
    return error_set(err, ERR_IO, "%s; choose another --out, or replace it with --force",
                     why.message);
}

Status contest_open(Contest *contest, const char *kind, const Invocation *call, Error *err) {
    *contest = (Contest){kind, .limit = match_args.limit, .out_dir = args.out, .lock = -1};
    Match *match = &contest->match;
    *match = (Match){.seed = call->seed, .replace_journal = call->force};
    if (match_args.time_control)
        TRY(error_prefix(err, limit_set(&contest->limit, "tc", match_args.time_control, err),
                         "--tc"));
    TRY(sprt_from_args(&match->sprt, err));
    TRY(read_rules(&match->rules, err));
    match->games = args.games ? args.games : match->sprt ? DEFAULT_SPRT_GAMES : DEFAULT_GAMES;
    if (args.book) TRY(open_book(contest, err));
    if (args.out) TRY(open_out_dir(contest, call->force, err));
    if (args.pgn) TRY(pgn_output_open(&contest->pgn, args.pgn, args.out, call->force, err));
    match->play_options = play_options_from_args(call);
    return OK;
}

void contest_close(Contest *contest) {
    pgn_output_close(&contest->pgn);
    book_free(contest->book);
    if (contest->lock >= 0) close(contest->lock);
}

/* Follows one match. */
typedef struct {
    Contest *contest;
    const Pairing *pairing;
    Progress progress;
    double llr_path[MAX_PATH_POINTS]; /* After stride, 2 * stride, ... pairs. */
    int64_t stride, points;
} Watcher;

static void extend_path(Watcher *w, const MatchResult *so_far) {
    if (outcomes_total(&so_far->pairs) < (w->points + 1) * w->stride) return;
    w->llr_path[w->points++] = so_far->llr;
    if (w->points < MAX_PATH_POINTS) return;
    w->points /= 2;
    w->stride *= 2;
    for (int64_t i = 0; i < w->points; i++) w->llr_path[i] = w->llr_path[2 * i + 1];
}

static Status on_game(void *context, const FinishedGame *game, const MatchResult *so_far,
                      Error *err) {
    Watcher *w = context;
    Contest *contest = w->contest;
    extend_path(w, so_far);
    if (game->forfeit != FORFEIT_NONE && contest->forfeits_shown++ < MAX_FORFEITS_SHOWN)
        log_warning("game %" PRId64 ": forfeit (%s) by %s: %s", game->number + 1,
                    forfeit_names[game->forfeit],
                    (game->culprit ? w->pairing->second : w->pairing->first)->name, game->reason);
    return pgn_output_add(&contest->pgn, game->pgn, err);
}

static void on_progress(void *context, const MatchResult *so_far) {
    Watcher *w = context;
    /* After --force, a kill must not leave the result of other players standing. */
    if (w->contest->out_dir && w->contest->match.replace_journal && so_far->finished == 1)
        unlink(w->contest->result_path.text);
    w->progress.first_done = (double)so_far->resumed;
    if (!progress_due(&w->progress)) return;
    const int64_t *games = so_far->games.counts;
    const Estimate e = stats_estimate(&so_far->pairs);
    Buffer line = {0};
    buffer_printf(&line, "+%" PRId64 " =%" PRId64 " -%" PRId64, games[2], games[1], games[0]);
    if (!isnan(e.elo_err95))
        buffer_printf(&line, "  Elo %s", format_interval(e.elo, e.elo_err95, 1).text);
    if (w->contest->match.sprt) buffer_printf(&line, "  LLR %.2f", so_far->llr);
    progress_update(&w->progress, (double)so_far->finished, buffer_text(&line));
    buffer_free(&line);
}

static json_t *path_json(const Watcher *w, const MatchResult *result) {
    const json_int_t pairs = outcomes_total(&result->pairs);
    json_t *path = json_pack("[[if]]", 0, 0.0);
    for (json_int_t i = 1; i <= w->points && i * w->stride < pairs; i++)
        json_array_append_new(path, json_pack("[If]", 2 * i * w->stride, w->llr_path[i - 1]));
    if (pairs > 0) json_array_append_new(path, json_pack("[If]", 2 * pairs, result->llr));
    return path;
}

Status contest_check_forfeits(const Pairing *pairing, const MatchResult *result, Error *err) {
    return forfeits_check(forfeits_faults_in_match(pairing->first, pairing->second, result),
                          outcomes_total(&result->games), "games", err);
}

static void warn_of_repeats(const Pairing *pairing, const MatchResult *result) {
    if (result->repeated == 0) return;
    log_warning("%s: %" PRId64 " games repeated earlier ones, and do not count%s", pairing->label,
                result->repeated,
                result->exhausted ? "; stopped, since these players need a larger book to play more"
                                  : "");
}

static json_t *summary_json(const Watcher *w, const MatchResult *result, double cpu_s) {
    const int64_t *games = result->games.counts;
    int64_t forfeits[FORFEIT_COUNT];
    for (int i = 0; i < FORFEIT_COUNT; i++)
        forfeits[i] = result->forfeits[0][i] + result->forfeits[1][i];
    json_t *pairs = json_array();
    for (int i = 0; i < PENTANOMIAL; i++)
        json_array_append_new(pairs, json_integer(result->pairs.counts[i]));
    json_t *object =
        json_pack("{s[oo] sI sI sI sI so}", "players", json_text(w->pairing->first->name),
                  json_text(w->pairing->second->name), "games",
                  (json_int_t)outcomes_total(&result->games), "wins", (json_int_t)games[2], "draws",
                  (json_int_t)games[1], "losses", (json_int_t)games[0], "pentanomial", pairs);
    json_object_update_new(object, verdict_json(&result->pairs, w->contest->match.sprt));
    json_object_update_new(
        object, json_pack("{so s[oo] sI sI sf sf}", "forfeits", forfeits_json(forfeits),
                          "forfeits_by_player", forfeits_json(result->forfeits[0]),
                          forfeits_json(result->forfeits[1]), "games_resumed",
                          (json_int_t)result->resumed, "plies", (json_int_t)result->plies,
                          "seconds", clock_now_s() - w->progress.start_s, "cpu_seconds", cpu_s));
    const bool is_void = contest_check_forfeits(w->pairing, result, NULL) != OK;
    json_object_update_new(object,
                           json_pack("{sI sb sb}", "games_repeated", (json_int_t)result->repeated,
                                     "exhausted", result->exhausted, "void", is_void));
    if (is_void) json_object_set_new(object, "verdict", json_null());
    if (w->contest->match.sprt) json_object_set_new(object, "llr_path", path_json(w, result));
    return object;
}

Status contest_play(Contest *contest, const Pairing *pairing, MatchResult *result, json_t **summary,
                    Error *err) {
    Match match = contest->match;
    Path journal;
    if (contest->out_dir)
        TRY(path_format(&journal, err, "%s/%s", contest->out_dir, pairing->journal_name));
    Watcher watcher = {contest, pairing,
                       progress_start(pairing->label, "games", 0,
                                      args.games || !match.sprt ? (double)match.games : 0),
                       .stride = 1};
    match.first = pairing->first;
    match.second = pairing->second;
    match.journal_path = contest->out_dir ? journal.text : NULL;
    match.observer = (MatchObserver){on_game, on_progress, &watcher};

    const double cpu_start_s = clock_cpu_s();
    const Status status = match_play(&match, result, err);
    progress_finish(&watcher.progress);
    TRY(status);
    warn_of_repeats(pairing, result);
    *summary = summary_json(&watcher, result, clock_cpu_s() - cpu_start_s);
    return *summary ? OK : error_no_memory(err);
}

Status contest_publish(const Contest *contest, json_t *summary, bool print, Error *err) {
    json_t *result = json_pack("{ss si}", "kind", contest->kind, "version", RESULT_VERSION);
    Status status = json_object_update_new(result, summary) == 0 ? OK : error_no_memory(err);
    if (status == OK && print) status = json_print_line(stdout, json_incref(result), err);
    if (status == OK && contest->out_dir)
        status = json_write_file(contest->result_path.text, json_incref(result), err);
    json_decref(result);
    return status;
}
