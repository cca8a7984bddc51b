#include "match/arena.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "base/memory.h"
#include "match/batcher.h"
#include "nn/backend.h"

enum {
    SMALL_NET_FLOPS = 4000000,
    CPU_BATCH = 64,
    CPU_BOARDS_PER_THREAD = 32,
    CPU_MAX_BOARDS = 512,
    GPU_BATCH = 1024,
    GPU_BOARDS = 256,
    GPU_LANES = 2, /* One encodes while the other has the device. */
};

struct Arena {
    const PlayOptions *play_options;
    const ArenaTasks *tasks;
    Batcher *batcher; /* NULL if no net plays. */
    int boards;
    SearchSignals signals;
    _Atomic int64_t next;
    Status status; /* Both set by the thread that stopped the arena, if by a failure. */
    Error *err;
};

void arena_stop(Arena *arena) { arena->signals.stop = true; }
bool arena_stopped(const Arena *arena) { return arena->signals.stop; }

/* Later failures are only the echo of the first stop. */
static void fail(Arena *arena, Status status, const char *message) {
    if (!atomic_exchange(&arena->signals.stop, true))
        arena->status = error_set(arena->err, status, "%s", message);
}

static Status run_tasks(Arena *arena, Player **players, Error *err) {
    const ArenaTasks *tasks = arena->tasks;
    for (int i = 0; i < ARENA_MAX_ENTRANTS && tasks->entrants[i]; i++) {
        const Entrant *entrant = tasks->entrants[i];
        TRY(entrant->net ? player_open_net(entrant, batcher_evaluator(arena->batcher, i),
                                           &arena->signals, &players[i], err)
                         : player_open_engine(entrant, arena->play_options->timeout_ms,
                                              &arena->signals, &players[i], err));
    }
    for (int64_t index; !arena_stopped(arena) && (index = arena->next++) < tasks->count;)
        TRY(tasks->run(arena, tasks->context, index, players, err));
    return OK;
}

static void *run_board(void *argument) {
    Arena *arena = argument;
    /* Such a thread does not take the core from whoever wakes it. An engine's `info` lines then
     * cost one wake-up a move, not one each, and wake-ups are most of the runner's CPU time. */
    if (sched_getscheduler(0) == SCHED_OTHER)
        pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    Player *players[ARENA_MAX_ENTRANTS] = {NULL};
    Error err;
    const Status status = run_tasks(arena, players, &err);
    if (status != OK) fail(arena, status, err.message);
    if (arena->batcher) batcher_leave(arena->batcher);
    for (int i = 0; i < ARENA_MAX_ENTRANTS; i++)
        if (players[i]) players[i]->close(players[i]);
    return NULL;
}

static void join_board(Arena *arena, pthread_t thread) {
    struct timespec until;
    do {
        if (arena->play_options->cancel && *arena->play_options->cancel) arena_stop(arena);
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += 100000000;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
    } while (pthread_timedjoin_np(thread, NULL, &until) != 0);
}

static Status run_boards(Arena *arena, Error *err) {
    pthread_t threads[ARENA_MAX_CONCURRENCY];
    int started = 0;
    arena->err = err;
    while (started < arena->boards &&
           pthread_create(&threads[started], NULL, run_board, arena) == 0)
        started++;
    if (started < arena->boards)
        fail(arena, ERR_MEMORY, "cannot start enough threads: lower the concurrency");
    for (int i = 0; i < started; i++) join_board(arena, threads[i]);
    return arena->status;
}

static Status device_is_cpu(const char *device, bool *is_cpu, Error *err) {
    Backend *backend;
    TRY(backend_open(&(BackendOptions){.device = device}, &backend, err));
    *is_cpu = backend->host_memory;
    backend_close(backend);
    return OK;
}

/* Alpha-beta over a net as small as nnue works on its board's thread, and has nothing to batch. */
static bool gains_from_batches(const Entrant *entrant) {
    if (!entrant->net) return false;
    const ModelInfo *info = model_info(net_model(entrant->net));
    const bool is_alphabeta = entrant->search.kind == SEARCH_ALPHABETA ||
                              (entrant->search.kind == SEARCH_AUTO && !info->has_policy);
    return !is_alphabeta || info->flops_per_position > SMALL_NET_FLOPS;
}

/* For nets with no clock: enough to fill batches, within a quarter of the memory. */
static int boards_for_batching(const ArenaTasks *tasks, int threads, bool on_cpu) {
    uint64_t board_bytes = MIB;
    for (int i = 0; i < ARENA_MAX_ENTRANTS && tasks->entrants[i]; i++)
        board_bytes += (uint64_t)tasks->entrants[i]->search.hash_mb * MIB;
    const uint64_t affordable = memory_limit_bytes() / 4 / board_bytes;
    const int wanted =
        on_cpu ? CLAMP(CPU_MAX_BOARDS, threads, threads * CPU_BOARDS_PER_THREAD) : GPU_BOARDS;
    return (int)CLAMP(affordable, 1, (uint64_t)wanted);
}

/* Chooses the number of boards, and opens the batcher if there are nets. */
static Status prepare(Arena *arena, Error *err) {
    const PlayOptions *play_options = arena->play_options;
    const Net *nets[BATCHER_MAX_NETS] = {NULL};
    bool unhurried_nets_only = true, any_gains = false, on_cpu = true;
    for (int i = 0; i < ARENA_MAX_ENTRANTS && arena->tasks->entrants[i]; i++) {
        nets[i] = arena->tasks->entrants[i]->net;
        any_gains |= gains_from_batches(arena->tasks->entrants[i]);
        unhurried_nets_only &= nets[i] && !limit_is_timed(&arena->tasks->entrants[i]->limit);
    }
    const bool has_nets = nets[0] || nets[1];
    if (has_nets) TRY(device_is_cpu(play_options->device, &on_cpu, err));

    const int threads = MAX(play_options->threads, 1);
    int boards = unhurried_nets_only && any_gains
                     ? boards_for_batching(arena->tasks, threads, on_cpu)
                     : threads;
    if (play_options->concurrency > 0) boards = play_options->concurrency;
    arena->boards = (int)MIN(MIN(boards, ARENA_MAX_CONCURRENCY), arena->tasks->count);
    if (!has_nets) return OK;

    const BatcherOptions options = {
        .device = play_options->device ? play_options->device : "auto",
        .lanes = MIN(on_cpu ? threads : GPU_LANES, arena->boards),
        .max_batch = on_cpu ? CPU_BATCH : GPU_BATCH,
        .callers = arena->boards,
        .patient = unhurried_nets_only && arena->boards > threads,
    };
    return batcher_open(nets, &options, &arena->batcher, err);
}

Status arena_run(const PlayOptions *play_options, const ArenaTasks *tasks, Error *err) {
    if (tasks->count == 0) return OK;
    Arena arena = {.play_options = play_options, .tasks = tasks};
    TRY(prepare(&arena, err));
    const Status status = run_boards(&arena, err);
    batcher_close(arena.batcher);
    return status;
}
