#include "match/batcher.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"

/* A caller may be deep in a search that needs no evaluator, so nobody waits for it longer. */
#define PATIENCE_S 0.002

/* Lives on its caller's stack. */
typedef struct BatchRequest {
    struct BatchRequest *next;
    int net;
    const Sample *positions;
    size_t count;
    Prediction *out;
    Error *err;
    Status status;
    double asked_s;
    sem_t answered;
} BatchRequest;

typedef struct {
    Batcher *batcher;
    pthread_t thread;
    bool running;
    Evaluator *evaluators[BATCHER_MAX_NETS];
    Sample *positions;
    Prediction *predictions;
} NetLane;

typedef struct {
    Evaluator base;
    Batcher *batcher;
    int net;
} Front;

struct Batcher {
    BatcherOptions options;
    Front fronts[BATCHER_MAX_NETS];
    pthread_mutex_t lock;
    pthread_cond_t changed;
    BatchRequest *queue, **queue_end; /* The oldest first. */
    int callers, blocked;             /* Blocked: queued, or being evaluated. */
    bool closing;
    NetLane lanes[];
};

static int share_of_lane(const Batcher *b) { return DIV_UP(b->callers, b->options.lanes); }

/* The batch is as large as it will get once every caller that could join it is blocked. */
static bool batch_is_ripe(const Batcher *b) {
    if (!b->queue) return false;
    return !b->options.patient || b->blocked >= b->callers ||
           clock_now_s() >= b->queue->asked_s + PATIENCE_S;
}

/* Unlinks the oldest request, and as many more for the same net as make a lane's share. */
static BatchRequest *take_batch(Batcher *b, int *taken) {
    BatchRequest *batch = NULL, **batch_end = &batch, **link = &b->queue;
    const int net = b->queue->net;
    size_t rows = 0;
    for (*taken = 0; *link;) {
        BatchRequest *request = *link;
        const bool fits = *taken < share_of_lane(b) && request->net == net &&
                          rows + request->count <= (size_t)b->options.max_batch;
        if (*taken > 0 && !fits) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        request->next = NULL;
        *batch_end = request;
        batch_end = &request->next;
        rows += request->count;
        ++*taken;
    }
    b->queue_end = link;
    return batch;
}

static void evaluate_batch(NetLane *lane, BatchRequest *batch) {
    Evaluator *evaluator = lane->evaluators[batch->net];
    if (!batch->next) { /* It alone may be larger than the lane's arrays. */
        batch->status =
            evaluator->evaluate(evaluator, batch->positions, batch->count, batch->out, batch->err);
        return;
    }
    size_t rows = 0;
    for (const BatchRequest *r = batch; r; rows += r->count, r = r->next)
        memcpy(lane->positions + rows, r->positions, r->count * sizeof(Sample));
    Error err;
    const Status status =
        evaluator->evaluate(evaluator, lane->positions, rows, lane->predictions, &err);
    rows = 0;
    for (BatchRequest *r = batch; r; rows += r->count, r = r->next) {
        r->status = status == OK ? OK : error_set(r->err, status, "%s", err.message);
        if (status == OK) memcpy(r->out, lane->predictions + rows, r->count * sizeof(Prediction));
    }
}

static void wait_for_change(Batcher *b) {
    if (!b->queue) {
        pthread_cond_wait(&b->changed, &b->lock);
        return;
    }
    const double until_s = b->queue->asked_s + PATIENCE_S;
    const time_t seconds = (time_t)until_s;
    const struct timespec until = {seconds, (long)((until_s - (double)seconds) * 1e9)};
    pthread_cond_timedwait(&b->changed, &b->lock, &until);
}

static void *run_lane(void *argument) {
    NetLane *lane = argument;
    Batcher *b = lane->batcher;
    pthread_mutex_lock(&b->lock);
    while (!b->closing) {
        if (!batch_is_ripe(b)) {
            wait_for_change(b);
            continue;
        }
        int taken;
        BatchRequest *batch = take_batch(b, &taken);
        if (b->queue) pthread_cond_signal(&b->changed);
        pthread_mutex_unlock(&b->lock);

        evaluate_batch(lane, batch);
        pthread_mutex_lock(&b->lock);
        b->blocked -= taken;
        pthread_mutex_unlock(&b->lock);
        for (BatchRequest *next; batch; batch = next) {
            next = batch->next;
            sem_post(&batch->answered);
        }
        pthread_mutex_lock(&b->lock);
    }
    pthread_mutex_unlock(&b->lock);
    return NULL;
}

static Status front_evaluate(Evaluator *self, const Sample *positions, size_t count,
                             Prediction *out, Error *err) {
    const Front *front = (const Front *)self;
    Batcher *b = front->batcher;
    BatchRequest request = {NULL, front->net, positions, count, out, err, .asked_s = clock_now_s()};
    sem_init(&request.answered, 0, 0);
    pthread_mutex_lock(&b->lock);
    *b->queue_end = &request;
    b->queue_end = &request.next;
    b->blocked++;
    const bool wake = b->queue == &request || batch_is_ripe(b);
    pthread_mutex_unlock(&b->lock);
    if (wake) pthread_cond_signal(&b->changed);
    while (sem_wait(&request.answered) != 0) {
    }
    sem_destroy(&request.answered);
    return request.status;
}

static const Evaluator *behind(const Evaluator *self) {
    const Front *front = (const Front *)self;
    return front->batcher->lanes[0].evaluators[front->net];
}

static int front_choose_move(const Evaluator *self, const Prediction *prediction, float temperature,
                             Rng *rng) {
    return behind(self)->choose_move(behind(self), prediction, temperature, rng);
}

static int front_centipawns(const Evaluator *self, float value) {
    return behind(self)->centipawns(behind(self), value);
}

static Status start_lane(Batcher *b, NetLane *lane, const Net *const *nets, Error *err) {
    const int rows = b->options.max_batch;
    lane->batcher = b;
    lane->positions = calloc((size_t)rows, sizeof(Sample));
    lane->predictions = calloc((size_t)rows, sizeof(Prediction));
    if (!lane->positions || !lane->predictions) return error_no_memory(err);
    for (int net = 0; net < BATCHER_MAX_NETS; net++)
        if (nets[net])
            TRY(evaluator_open(nets[net], b->options.device, rows, 1, &lane->evaluators[net], err));
    lane->running = pthread_create(&lane->thread, NULL, run_lane, lane) == 0;
    return lane->running ? OK : error_set(err, ERR_MEMORY, "cannot start a thread");
}

Status batcher_open(const Net *const nets[BATCHER_MAX_NETS], const BatcherOptions *options,
                    Batcher **out, Error *err) {
    *out = NULL;
    Batcher *b = calloc(1, sizeof *b + (size_t)options->lanes * sizeof(NetLane));
    if (!b) return error_no_memory(err);
    b->options = *options;
    b->callers = options->callers;
    b->queue_end = &b->queue;
    pthread_mutex_init(&b->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&b->changed, &attributes);
    pthread_condattr_destroy(&attributes);

    Status status = OK;
    for (int i = 0; i < options->lanes && status == OK; i++)
        status = start_lane(b, &b->lanes[i], nets, err);
    if (status != OK) {
        batcher_close(b);
        return status;
    }
    for (int net = 0; net < BATCHER_MAX_NETS; net++) {
        if (!nets[net]) continue;
        Front *front = &b->fronts[net];
        *front = (Front){*b->lanes[0].evaluators[net], b, net};
        front->base.evaluate = front_evaluate;
        front->base.choose_move = front_choose_move;
        front->base.centipawns = front_centipawns;
        front->base.close = NULL;
    }
    *out = b;
    return OK;
}

void batcher_close(Batcher *b) {
    if (!b) return;
    pthread_mutex_lock(&b->lock);
    b->closing = true;
    pthread_mutex_unlock(&b->lock);
    pthread_cond_broadcast(&b->changed);
    for (NetLane *lane = b->lanes; lane < b->lanes + b->options.lanes; lane++) {
        if (lane->running) pthread_join(lane->thread, NULL);
        for (int net = 0; net < BATCHER_MAX_NETS; net++) evaluator_close(lane->evaluators[net]);
        free(lane->positions);
        free(lane->predictions);
    }
    pthread_cond_destroy(&b->changed);
    pthread_mutex_destroy(&b->lock);
    free(b);
}

Evaluator *batcher_evaluator(Batcher *b, int net) { return &b->fronts[net].base; }

void batcher_leave(Batcher *b) {
    pthread_mutex_lock(&b->lock);
    b->callers--;
    pthread_mutex_unlock(&b->lock);
    pthread_cond_signal(&b->changed);
}
