#include "match/match.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "match/game_pgn.h"
#include "match/hash_set.h"

typedef struct {
    const Match *match;
    const Book *book;
    Rules rules;
    MatchJournal *journal;
    MatchResult *result;
    pthread_mutex_t lock;
    FinishedGame **waiting; /* By number: finished, but not yet counted. */
    int64_t counted;
    FinishedGame *first_of_pair; /* Waits for the second. */
    HashSet seen;                /* Pairs, and the first game of each. */
    int repeats_in_a_row;
    int64_t *unplayed;
} MatchRun;

static bool is_over(const MatchRun *run) {
    return run->result->verdict != VERDICT_UNDECIDED || run->result->exhausted;
}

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
    if (game->number % 2 == 1) {
        result->pairs.counts[run->first_of_pair->half_points + game->half_points]++;
        if (sprt) result->llr = sprt_llr(sprt, &result->pairs);
        if (sprt) result->verdict = sprt_verdict(sprt, result->llr);
    }
    const MatchObserver *observer = &run->match->observer;
    return observer->on_game ? observer->on_game(observer->context, game, result, err) : OK;
}

static Status count_pair(MatchRun *run, const FinishedGame *second, Error *err) {
    const uint64_t first_hash = game_pgn_hash(run->first_of_pair->pgn);
    hash_set_add(&run->seen, first_hash);
    if (!hash_set_add(&run->seen, rng_mix(first_hash) + game_pgn_hash(second->pgn))) {
        run->result->repeated += 2;
        run->result->exhausted = ++run->repeats_in_a_row == MATCH_MAX_REPEATS;
        return OK;
    }
    run->repeats_in_a_row = 0;
    TRY(count_game(run, run->first_of_pair, err));
    return count_game(run, second, err);
}

/* The last of an odd number of games, which no second will join. */
static Status count_lone_game(MatchRun *run, Error *err) {
    if (!run->first_of_pair) return OK;
    if (hash_set_add(&run->seen, game_pgn_hash(run->first_of_pair->pgn)))
        return count_game(run, run->first_of_pair, err);
    run->result->repeated++;
    return OK;
}

/* Takes a game from a board or from the journal, and counts all that then follow without a gap. */
static Status accept_game(void *context, const FinishedGame *game, Error *err) {
    MatchRun *run = context;
    if (is_over(run) || game->number >= run->match->games || game->number < run->counted ||
        run->waiting[game->number])
        return OK;
    if (!(run->waiting[game->number] = copy_game(game))) return error_no_memory(err);
    run->result->finished++;
    Status status = OK;
    while (status == OK && !is_over(run) && run->waiting[run->counted]) {
        FinishedGame *next = run->waiting[run->counted];
        run->waiting[run->counted++] = NULL;
        if (!run->first_of_pair) {
            run->first_of_pair = next;
            continue;
        }
        status = count_pair(run, next, err);
        free(next);
        free(run->first_of_pair);
        run->first_of_pair = NULL;
    }
    return status;
}

static Status hand_in(MatchRun *run, Arena *arena, const FinishedGame *game, Error *err) {
    if (arena_stopped(arena)) return OK;
    if (run->journal) TRY(journal_add(run->journal, game, err));
    run->result->plies += game->plies;
    TRY(accept_game(run, game, err));
    if (is_over(run)) arena_stop(arena);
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

static json_t *engine_hash_json(const Entrant *entrant, uint64_t hash) {
    return entrant->net ? NULL : json_sprintf("%016" PRIx64, hash);
}

/* The number of games, the SPRT and the concurrency change no game, so they may change. */
static json_t *settings_json(const MatchRun *run, const EngineIdentity engines[2]) {
    const Match *match = run->match;
    const Rules *rules = &run->rules;
    return json_pack(
        "{so so s[ss] so so sb s[IIIIII] sI so* so* so* so*}", "first player",
        entrant_json(match->first), "second player", entrant_json(match->second), "limit",
        limit_describe(&match->first->limit).text, limit_describe(&match->second->limit).text,
        "seed", json_sprintf("%" PRIu64, match->seed), "book",
        json_sprintf("%016" PRIx64, book_fingerprint(run->book)), "Chess960 setting",
        rules->chess960, "adjudication", (json_int_t)rules->adjudication.draw_from,
        (json_int_t)rules->adjudication.draw_moves, (json_int_t)rules->adjudication.draw_cp,
        (json_int_t)rules->adjudication.resign_moves, (json_int_t)rules->adjudication.resign_cp,
        (json_int_t)rules->max_moves, "time margin", (json_int_t)rules->time_margin_ms,
        "build or net of the first engine", engine_hash_json(match->first, engines[0].named),
        "build or net of the second engine", engine_hash_json(match->second, engines[1].named),
        "program or net behind the first engine",
        engine_hash_json(match->first, engines[0].running),
        "program or net behind the second engine",
        engine_hash_json(match->second, engines[1].running));
}

static Status resume(MatchRun *run, Error *err) {
    const Entrant *const entrants[] = {run->match->first, run->match->second};
    EngineIdentity engines[2] = {0};
    for (int i = 0; i < 2; i++)
        if (!entrants[i]->net)
            TRY(player_identify_engine(entrants[i], run->match->play_options.timeout_ms,
                                       &engines[i], err));
    json_t *settings = settings_json(run, engines);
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
    TRY(hash_set_create(&run->seen, (size_t)match->games, err));
    if (match->journal_path) TRY(resume(run, err));
    ArenaTasks tasks = {{match->first, match->second}, .run = run_game, .context = run};
    for (int64_t number = run->counted; number < match->games && !is_over(run); number++)
        if (!run->waiting[number]) run->unplayed[tasks.count++] = number;
    TRY(arena_run(&match->play_options, &tasks, err));
    return count_lone_game(run, err);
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
    free(run.first_of_pair);
    hash_set_free(&run.seen);
    free(run.waiting);
    free(run.unplayed);
    journal_close(run.journal);
    book_free(built_in);
    return status;
}
