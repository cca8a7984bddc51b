#include "match/match.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "match/engine_files.h"
#include "match/game_pgn.h"

typedef struct {
    const Match *match;
    const Book *book;
    Rules rules;
    MatchJournal *journal;
    MatchResult *result;
    pthread_mutex_t lock;
    FinishedGame **waiting; /* By number: finished, but not yet counted. */
    int64_t counted;
    int first_of_pair; /* The half points of the last even game. */
    int64_t *unplayed;
} MatchRun;

static bool is_decided(const MatchRun *run) { return run->result->verdict != VERDICT_UNDECIDED; }

/* One allocation, with the texts behind the struct. */
static FinishedGame *copy_game(const FinishedGame *game) {
    const size_t reason_size = strlen(game->reason) + 1, pgn_size = strlen(game->pgn) + 1;
    FinishedGame *copy = malloc(sizeof *copy + reason_size + pgn_size);
    if (!copy) return NULL;
    char *texts = (char *)(copy + 1);
    *copy = *game;
    copy->reason = memcpy(texts, game->reason, reason_size);
    copy->pgn = memcpy(texts + reason_size, game->pgn, pgn_size);
    return copy;
}

static Status count_game(MatchRun *run, const FinishedGame *game, Error *err) {
    MatchResult *result = run->result;
    const Sprt *sprt = run->match->sprt;
    result->games.counts[game->half_points]++;
    if (game->forfeit != FORFEIT_NONE) result->forfeits[game->culprit][game->forfeit]++;
    if (game->number % 2 == 0) {
        run->first_of_pair = game->half_points;
    } else {
        result->pairs.counts[run->first_of_pair + game->half_points]++;
        if (sprt) result->llr = sprt_llr(sprt, &result->pairs);
        if (sprt) result->verdict = sprt_verdict(sprt, result->llr);
    }
    const MatchObserver *observer = &run->match->observer;
    return observer->on_game ? observer->on_game(observer->context, game, result, err) : OK;
}

/* Takes a game from a board or from the journal, and counts all that then follow without a gap. */
static Status accept_game(void *context, const FinishedGame *game, Error *err) {
    MatchRun *run = context;
    if (is_decided(run) || game->number >= run->match->games || game->number < run->counted ||
        run->waiting[game->number])
        return OK;
    if (!(run->waiting[game->number] = copy_game(game))) return error_no_memory(err);
    run->result->finished++;
    Status status = OK;
    while (status == OK && !is_decided(run) && run->waiting[run->counted]) {
        FinishedGame *next = run->waiting[run->counted];
        run->waiting[run->counted++] = NULL;
        status = count_game(run, next, err);
        free(next);
    }
    return status;
}

static Status hand_in(MatchRun *run, Arena *arena, const FinishedGame *game, Error *err) {
    if (arena_stopped(arena)) return OK;
    if (run->journal) TRY(journal_add(run->journal, game, err));
    run->result->plies += game->plies;
    TRY(accept_game(run, game, err));
    if (is_decided(run)) arena_stop(arena);
    const MatchObserver *observer = &run->match->observer;
    if (observer->on_progress) observer->on_progress(observer->context, run->result);
    return OK;
}

static Status play_game(MatchRun *run, int64_t number, Player *const *players, Scoresheet *sheet,
                        Buffer *pgn, Error *err) {
    Player *const by_color[COLOR_COUNT] = {players[number % 2], players[1 - number % 2]};
    const uint64_t seed = rng_seeded(run->match->seed, (uint64_t)number).state;
    TRY(book_opening(run->book, number / 2, &sheet->game, err));
    TRY(referee_play(&run->rules, by_color, seed, sheet, err));
    if (!run->journal && !run->match->wants_pgn) return OK;
    return game_pgn_write(pgn, sheet, by_color[WHITE]->entrant, by_color[BLACK]->entrant, number,
                          run->rules.chess960, err);
}

static Status run_game(Arena *arena, void *context, int64_t index, Player *const *players,
                       Error *err) {
    MatchRun *run = context;
    const int64_t number = run->unplayed[index];
    Scoresheet sheet = {0};
    Buffer pgn = {0};
    Status status = play_game(run, number, players, &sheet, &pgn, err);
    if (status == OK) {
        const Color first_side = number % 2 == 0 ? WHITE : BLACK;
        const int white_half_points =
            sheet.outcome == OUTCOME_DRAW ? 1 : 2 * (sheet.outcome == OUTCOME_WHITE_WINS);
        const FinishedGame game = {
            .number = number,
            .half_points = first_side == WHITE ? white_half_points : 2 - white_half_points,
            .plies = (int64_t)(sheet.game.plies - sheet.book_plies),
            .forfeit = sheet.forfeit,
            .culprit = sheet.forfeit != FORFEIT_NONE && sheet.culprit != first_side,
            .reason = sheet.reason,
            .pgn = buffer_text(&pgn),
        };
        pthread_mutex_lock(&run->lock);
        status = hand_in(run, arena, &game, err);
        pthread_mutex_unlock(&run->lock);
    }
    scoresheet_free(&sheet);
    buffer_free(&pgn);
    return status;
}

static json_t *entrant_json(const Entrant *entrant) {
    return json_pack("{so so}", "player", json_text(entrant->text), "fingerprint",
                     json_sprintf("%016" PRIx64, entrant->fingerprint));
}

static json_t *engine_files_json(const Entrant *entrant) {
    return entrant->net ? NULL : json_sprintf("%016" PRIx64, engine_files_fingerprint(entrant));
}

/* The number of games, the SPRT and the concurrency change no game, so they may change. */
static json_t *settings_json(const MatchRun *run) {
    const Match *match = run->match;
    const Rules *rules = &run->rules;
    return json_pack("{so so s[ss] so so sb s[IIIIII] sI so* so*}", "first player",
                     entrant_json(match->first), "second player", entrant_json(match->second),
                     "limit", limit_describe(&match->first->limit).text,
                     limit_describe(&match->second->limit).text, "seed",
                     json_sprintf("%" PRIu64, match->seed), "book",
                     json_sprintf("%016" PRIx64, book_fingerprint(run->book)), "Chess960 setting",
                     rules->chess960, "adjudication", (json_int_t)rules->draw_from,
                     (json_int_t)rules->draw_moves, (json_int_t)rules->draw_cp,
                     (json_int_t)rules->resign_moves, (json_int_t)rules->resign_cp,
                     (json_int_t)rules->max_moves, "time margin", (json_int_t)rules->time_margin_ms,
                     "build or net of the first engine", engine_files_json(match->first),
                     "build or net of the second engine", engine_files_json(match->second));
}

static Status resume(MatchRun *run, Error *err) {
    json_t *settings = settings_json(run);
    if (!settings) return error_no_memory(err);
    const JournalOptions options = {run->match->journal_path, settings, run->match->replace_journal,
                                    accept_game, run};
    const Status status = journal_open(&options, &run->journal, err);
    json_decref(settings);
    run->result->resumed = run->result->finished;
    return status;
}

static Status play_the_rest(MatchRun *run, Error *err) {
    const Match *match = run->match;
    if (match->journal_path) TRY(resume(run, err));
    ArenaTasks tasks = {{match->first, match->second}, .run = run_game, .context = run};
    for (int64_t number = run->counted; number < match->games && !is_decided(run); number++)
        if (!run->waiting[number]) run->unplayed[tasks.count++] = number;
    return arena_run(&match->play_options, &tasks, err);
}

Status match_play(const Match *match, MatchResult *result, Error *err) {
    *result = (MatchResult){.games.kinds = TRINOMIAL, .pairs.kinds = PENTANOMIAL};
    if (match->games < 1 || match->games > MATCH_MAX_GAMES)
        return error_set(err, ERR_USAGE, "a match has 1 to %d games", MATCH_MAX_GAMES);
    Book *built_in = NULL;
    if (!match->book) TRY(book_built_in(match->rules.chess960, match->seed, &built_in, err));
    MatchRun run = {match, match->book ? match->book : built_in, match->rules, .result = result,
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    run.rules.chess960 |= book_is_chess960(run.book);
    run.waiting = calloc((size_t)match->games + 1, sizeof(FinishedGame *));
    run.unplayed = calloc((size_t)match->games, sizeof *run.unplayed);

    const Status status =
        run.waiting && run.unplayed ? play_the_rest(&run, err) : error_no_memory(err);
    for (int64_t number = run.counted; run.waiting && number < match->games; number++)
        free(run.waiting[number]);
    free(run.waiting);
    free(run.unplayed);
    journal_close(run.journal);
    book_free(built_in);
    return status;
}
