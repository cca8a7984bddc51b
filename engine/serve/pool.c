#include "engine/serve/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

enum { WORKER_STACK_BYTES = 8 << 20 };

typedef enum { TICKET_WAITING, TICKET_RUNNING, TICKET_DONE } TicketState;

/* Lives on the stack of the thread that waits for it. */
typedef struct Ticket {
    PoolTask task;
    void *context;
    Error *err;
    Status status;
    TicketState state;
    pthread_cond_t done;
    TAILQ_ENTRY(Ticket) link;
} Ticket;

typedef struct {
    Pool *pool;
    pthread_t thread;
} PoolWorker;

struct Pool {
    PoolLimits limits;
    pthread_mutex_t lock;
    pthread_cond_t has_work;
    TAILQ_HEAD(, Ticket) queue;
    PoolLoad load;
    bool closing;
    int started;
    PoolWorker workers[];
};

static void leave_queue(Pool *pool, Ticket *ticket) {
    TAILQ_REMOVE(&pool->queue, ticket, link);
    pool->load.waiting--;
}

static void run_ticket(Pool *pool, Ticket *ticket, int worker) {
    leave_queue(pool, ticket);
    ticket->state = TICKET_RUNNING;
    pool->load.running++;
    pthread_mutex_unlock(&pool->lock);
    ticket->status = ticket->task(ticket->context, worker, ticket->err);
    pthread_mutex_lock(&pool->lock);
    pool->load.running--;
    ticket->state = TICKET_DONE;
    pthread_cond_signal(&ticket->done);
}

static void *work(void *context) {
    PoolWorker *worker = context;
    Pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (TAILQ_EMPTY(&pool->queue))
            pthread_cond_wait(&pool->has_work, &pool->lock);
        else
            run_ticket(pool, TAILQ_FIRST(&pool->queue), (int)(worker - pool->workers));
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static Status start_workers(Pool *pool, Error *err) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    int failure = 0;
    while (!failure && pool->started < pool->limits.workers) {
        PoolWorker *worker = &pool->workers[pool->started];
        worker->pool = pool;
        failure = pthread_create(&worker->thread, &attributes, work, worker);
        pool->started += !failure;
    }
    pthread_attr_destroy(&attributes);
    errno = failure;
    return failure ? error_errno(err, "cannot start %d threads", pool->limits.workers) : OK;
}

Status pool_create(PoolLimits limits, Pool **out, Error *err) {
    *out = NULL;
    Pool *pool = calloc(1, sizeof *pool + (size_t)limits.workers * sizeof(PoolWorker));
    if (!pool) return error_no_memory(err);
    pool->limits = limits;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    TAILQ_INIT(&pool->queue);
    const Status status = start_workers(pool, err);
    if (status == OK)
        *out = pool;
    else
        pool_close(pool);
    return status;
}

void pool_close(Pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->has_work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static struct timespec time_after(double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const long long ns = now.tv_nsec + (long long)(seconds * 1e9);
    return (struct timespec){now.tv_sec + ns / 1000000000, ns % 1000000000};
}

static Status await_ticket(Pool *pool, Ticket *ticket) {
    if (pool->load.running + pool->load.waiting >= pool->limits.workers + pool->limits.queue)
        return error_set(ticket->err, ERR_TIMEOUT, "the server is busy: its queue of %d is full",
                         pool->limits.queue);
    TAILQ_INSERT_TAIL(&pool->queue, ticket, link);
    pool->load.waiting++;
    pthread_cond_signal(&pool->has_work);
    const struct timespec deadline = time_after(pool->limits.max_wait_s);
    for (int late = 0; !late && ticket->state == TICKET_WAITING;)
        late = pthread_cond_timedwait(&ticket->done, &pool->lock, &deadline);
    if (ticket->state == TICKET_WAITING) {
        leave_queue(pool, ticket);
        return error_set(ticket->err, ERR_TIMEOUT, "the server is busy: no worker was free in %g s",
                         pool->limits.max_wait_s);
    }
    while (ticket->state != TICKET_DONE) pthread_cond_wait(&ticket->done, &pool->lock);
    return ticket->status;
}

Status pool_run(Pool *pool, PoolTask task, void *context, Error *err) {
    Ticket ticket = {task, context, err};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&ticket.done, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_lock(&pool->lock);
    const Status status = await_ticket(pool, &ticket);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&ticket.done);
    return status;
}

PoolLoad pool_load(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    const PoolLoad load = pool->load;
    pthread_mutex_unlock(&pool->lock);
    return load;
}
