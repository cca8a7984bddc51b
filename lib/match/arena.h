/* arena.h: shares out numbered tasks, games or puzzles, among boards that each have a thread and
 * their own players. The nets of all boards evaluate through one batcher. */
#pragma once
#include <stdatomic.h>

#include "match/player.h"

enum { ARENA_MAX_ENTRANTS = 2, ARENA_MAX_CONCURRENCY = 4096 };

/* Zeroed, it runs on one core of the best device. */
typedef struct {
    const char *device; /* As in BackendOptions. */
    int threads;
    /* Boards at once. 0: one a thread, or enough to fill batches if only nets play and no time
     * limit holds. */
    int concurrency;
    int64_t timeout_ms;        /* See player_open_engine. */
    const atomic_bool *cancel; /* If it turns true, tasks under way are dropped. May be NULL. */
} PlayOptions;

typedef struct Arena Arena;

typedef struct {
    const Entrant *entrants[ARENA_MAX_ENTRANTS]; /* The second may be NULL. */
    int64_t count;
    /* Runs on a board's thread, with players in the order of the entrants. A failure ends the run.
     */
    Status (*run)(Arena *arena, void *context, int64_t index, Player *const *players, Error *err);
    void *context;
} ArenaTasks;

/* Starts the tasks in the order of their numbers. Being stopped or cancelled is no failure. */
MUST_CHECK Status arena_run(const PlayOptions *play_options, const ArenaTasks *tasks, Error *err);
/* For a task: drops all others. */
void arena_stop(Arena *arena);
/* For a task: whether its own result may have been cut short, and must not count. */
bool arena_stopped(const Arena *arena);
