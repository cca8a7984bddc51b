#include "engine/uci/search_thread.h"

#include <pthread.h>
#include <stdlib.h>

/* One thread serves every search, because OpenMP keeps its team of threads for each caller. */
struct SearchThread {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool busy, quitting;
    SearchSignals signals;

    Search *search;
    const Game *game;
    GoCommand go;
    UciStyle style;
};

static void on_lines(void *context, const SearchStats *stats, const SearchLine *lines, int count) {
    SearchThread *t = context;
    uci_say_lines(t->style, stats, lines, count);
    if (uci_output_lost()) atomic_store(&t->signals.stop, true);
}

static void think(SearchThread *t, SearchResult *result) {
    SearchLimits limits = t->go.limits;
    limits.root_moves = &t->go.root_moves;
    limits.signals = &t->signals;
    Error err;
    if (search_run(t->search, t->game, &limits, &(SearchListener){on_lines, t}, result, &err) != OK)
        uci_note("error: %s", err.message);
}

/* UCI forbids a `bestmove` before the `stop` or `ponderhit` that such a search waits for. */
static bool must_hold_move(SearchThread *t) {
    return !atomic_load(&t->signals.stop) && (t->go.infinite || atomic_load(&t->signals.pondering));
}

static void *serve_searches(void *context) {
    SearchThread *t = context;
    pthread_mutex_lock(&t->lock);
    for (;;) {
        while (!t->busy && !t->quitting) pthread_cond_wait(&t->changed, &t->lock);
        if (!t->busy) break;
        pthread_mutex_unlock(&t->lock);
        SearchResult result = {0};
        if (t->game) think(t, &result);
        pthread_mutex_lock(&t->lock);
        while (must_hold_move(t)) pthread_cond_wait(&t->changed, &t->lock);
        uci_say_best_move(t->style, &result);
        t->busy = false;
        pthread_cond_broadcast(&t->changed);
    }
    pthread_mutex_unlock(&t->lock);
    return NULL;
}

Status search_thread_create(SearchThread **out, Error *err) {
    *out = NULL;
    SearchThread *t = calloc(1, sizeof *t);
    if (!t) return error_no_memory(err);
    pthread_mutex_init(&t->lock, NULL);
    pthread_cond_init(&t->changed, NULL);
    if (pthread_create(&t->thread, NULL, serve_searches, t) != 0) {
        free(t);
        return error_set(err, ERR_MEMORY, "cannot start the search thread");
    }
    *out = t;
    return OK;
}

static void announce_and_unlock(SearchThread *t) {
    pthread_cond_broadcast(&t->changed);
    pthread_mutex_unlock(&t->lock);
}

void search_thread_free(SearchThread *t) {
    if (!t) return;
    pthread_mutex_lock(&t->lock);
    t->quitting = true;
    atomic_store(&t->signals.stop, true);
    announce_and_unlock(t);
    pthread_join(t->thread, NULL);
    pthread_cond_destroy(&t->changed);
    pthread_mutex_destroy(&t->lock);
    free(t);
}

void search_thread_start(SearchThread *t, Search *search, const Game *game, const GoCommand *go,
                         UciStyle style) {
    pthread_mutex_lock(&t->lock);
    t->search = search;
    t->game = game;
    t->go = *go;
    t->style = style;
    t->busy = true;
    atomic_store(&t->signals.stop, false);
    atomic_store(&t->signals.pondering, go->ponder);
    announce_and_unlock(t);
}

SearchThreadState search_thread_state(SearchThread *t) {
    pthread_mutex_lock(&t->lock);
    SearchThreadState state = must_hold_move(t) ? SEARCH_THREAD_ENDLESS : SEARCH_THREAD_LIMITED;
    if (atomic_load(&t->signals.stop)) state = SEARCH_THREAD_STOPPING;
    if (!t->busy) state = SEARCH_THREAD_IDLE;
    pthread_mutex_unlock(&t->lock);
    return state;
}

void search_thread_stop(SearchThread *t) {
    pthread_mutex_lock(&t->lock);
    atomic_store(&t->signals.stop, true);
    announce_and_unlock(t);
}

void search_thread_ponder_hit(SearchThread *t) {
    pthread_mutex_lock(&t->lock);
    atomic_store(&t->signals.pondering, false);
    announce_and_unlock(t);
}

void search_thread_finish(SearchThread *t) {
    pthread_mutex_lock(&t->lock);
    if (must_hold_move(t)) atomic_store(&t->signals.stop, true);
    pthread_cond_broadcast(&t->changed);
    while (t->busy) pthread_cond_wait(&t->changed, &t->lock);
    pthread_mutex_unlock(&t->lock);
}
