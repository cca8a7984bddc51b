#include "engine/selfplay/run.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/options.h"
#include "base/progress.h"

/* An early fault is judged against this many games, or all of a shorter run's. */
enum { GAMES_PER_FAULT = 20, EARLY_GAMES = 100 };

/* What the threads share. The lock covers everything after it, and the plan's journal or stream. */
typedef struct {
    const SelfplayPlan *plan;
    pthread_mutex_t lock;
    Progress progress;
    size_t resumed, passed; /* The journal's first games, and how many of them `last` has passed. */
    int64_t last, finished, spoilt;
    Status status;
    Error error;
} SelfplayRun;

/* What each thread has to itself. */
typedef struct {
    Mover mover;
    Game game;
    GameRecord *record;
    Buffer visits;
} SelfplayWorker;

static bool was_played(SelfplayRun *run, int64_t number) {
    const SelfplayJournal *journal = run->plan->journal;
    while (run->passed < run->resumed && journal->entries[run->passed].number < number)
        run->passed++;
    return run->passed < run->resumed && journal->entries[run->passed].number == number;
}

/* The next game's number, from 1, or 0 when there is no more to do. */
static int64_t claim_game(SelfplayRun *run) {
    pthread_mutex_lock(&run->lock);
    do run->last++;
    while (was_played(run, run->last));
    const int64_t number = run->last <= run->plan->games ? run->last : 0;
    pthread_mutex_unlock(&run->lock);
    return run->plan->signals->stop ? 0 : number;
}

static Status keep_game(SelfplayRun *run, SelfplayWorker *worker, Error *err) {
    const SelfplayPlan *plan = run->plan;
    StoredGame game;
    stored_game_view(worker->record, &worker->visits, &game);
    TRY(buffer_status(&worker->visits, err));
    pthread_mutex_lock(&run->lock);
    const Status status = plan->journal ? selfplay_journal_add(plan->journal, worker->record, err)
                                        : output_add(plan->stream, &game, err);
    progress_update(&run->progress, (double)++run->finished, NULL);
    pthread_mutex_unlock(&run->lock);
    return status;
}

/* `err` says what the engine did. */
static Status count_fault(SelfplayRun *run, int64_t number, Error *err) {
    pthread_mutex_lock(&run->lock);
    const int64_t spoilt = ++run->spoilt, played = run->finished - (int64_t)run->resumed + spoilt;
    pthread_mutex_unlock(&run->lock);
    if (spoilt * GAMES_PER_FAULT > MAX(played, MIN(run->plan->games, EARLY_GAMES)))
        return error_prefix(err, ERR_FORMAT, "the engine spoilt %" PRId64 " of %" PRId64 " games",
                            spoilt, played);
    log_warning("game %" PRId64 " is played again from another opening: %s", number, err->message);
    return OK;
}

static Status play_game(SelfplayRun *run, SelfplayWorker *w, int64_t number, Error *err) {
    for (int attempt = 0;; attempt++) {
        const Status status =
            selfplay_game(&w->mover, &run->plan->rules, number, attempt, &w->game, w->record, err);
        if (run->plan->signals->stop) return OK;
        if (status == OK) return keep_game(run, w, err);
        if (!mover_was_at_fault(&w->mover)) return status;
        TRY(count_fault(run, number, err));
    }
}

static Status play_games(SelfplayRun *run, SelfplayWorker *worker, Error *err) {
    if (!(worker->record = record_create())) return error_no_memory(err);
    TRY(mover_open(&worker->mover, run->plan->entrant, run->plan->signals, err));
    for (int64_t number; (number = claim_game(run));) TRY(play_game(run, worker, number, err));
    return OK;
}

static void *work(void *context) {
    SelfplayRun *run = context;
    SelfplayWorker worker = {0};
    Error err;
    const Status status = play_games(run, &worker, &err);
    /* The first to stop the run says why; other failures follow from the stop. */
    if (status != OK && !atomic_exchange(&run->plan->signals->stop, true)) {
        run->status = status;
        run->error = err;
    }
    mover_close(&worker.mover);
    game_free(&worker.game);
    free(worker.record);
    buffer_free(&worker.visits);
    return NULL;
}

/* The games are the same on any number of threads, so one that cannot start is not missed. */
static void work_in_parallel(SelfplayRun *run, int threads) {
    pthread_t helpers[THREADS_MAX];
    int count = 0;
    while (count < threads - 1 && pthread_create(&helpers[count], NULL, work, run) == 0) count++;
    work(run);
    for (int i = 0; i < count; i++) pthread_join(helpers[i], NULL);
}

Status selfplay_run(const SelfplayPlan *plan, int64_t *spoilt, Error *err) {
    SelfplayRun run = {plan, PTHREAD_MUTEX_INITIALIZER};
    run.resumed = plan->journal ? plan->journal->count : 0;
    run.finished = (int64_t)run.resumed;
    run.progress = progress_start("self-play", "games", (double)run.finished, (double)plan->games);
    work_in_parallel(&run, (int)MIN(plan->threads, plan->games));
    progress_finish(&run.progress);
    *spoilt = run.spoilt;
    return run.status == OK ? OK : error_set(err, run.status, "%s", run.error.message);
}
