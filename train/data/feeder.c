#include "train/data/feeder.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/memory.h"

enum { STREAM_AUGMENT = 0x4147, SPARE_SLOTS = 3, MAX_DEFAULT_THREADS = 8 };

typedef struct {
    StepInput input;
    Sample *samples;
    int lanes_read;
    bool ready;
    Status status;
    Error error;
} BatchSlot;

typedef struct {
    uint64_t next_step;
    bool is_busy; /* For good, once it has failed. */
} Lane;

typedef struct {
    Feeder *feeder;
    Teacher *teacher; /* Or NULL. */
    pthread_t thread;
} LoaderThread;

/* Step n since the start goes through slot n % slot_count. Each lane reads its rows into the slot,
 * and then one worker encodes them all. A worker does whichever of these is free to be done. */
struct Feeder {
    Mix *mix;
    const Model *model;
    FeederOptions options;
    uint64_t first_place;
    MixRange rows, own_lanes;
    BatchSlot *slots;
    int slot_count;
    LoaderThread *workers;
    int worker_count;

    pthread_mutex_t lock; /* Guards the rest, and each slot's lanes_read, ready and status. */
    pthread_cond_t slot_ready, work_to_do;
    Lane lanes[MIX_LANES];
    uint64_t next_to_encode, taken;
    bool stopping;
};

static BatchSlot *slot_of(const Feeder *f, uint64_t step) {
    return &f->slots[step % (uint64_t)f->slot_count];
}

static uint64_t place_of(const Feeder *f, uint64_t step) {
    return f->first_place + step * (uint64_t)f->options.mix.batch;
}

static int share_rows(const Feeder *f) { return f->rows.end - f->rows.first; }

static bool can_encode(const Feeder *f) {
    return slot_of(f, f->next_to_encode)->lanes_read == f->own_lanes.end - f->own_lanes.first;
}

/* The one furthest behind, or NULL. The slot taken last is still in use. */
static Lane *lane_to_read(Feeder *f) {
    Lane *best = NULL;
    uint64_t bound = f->taken + (uint64_t)f->slot_count - 1;
    for (Lane *lane = f->lanes + f->own_lanes.first; lane < f->lanes + f->own_lanes.end; lane++) {
        if (lane->is_busy || lane->next_step >= bound) continue;
        best = lane;
        bound = lane->next_step;
    }
    return best;
}

static void begin_task(Feeder *f) {
    const bool has_more = can_encode(f) || lane_to_read(f);
    pthread_mutex_unlock(&f->lock);
    if (has_more) pthread_cond_signal(&f->work_to_do);
}

static void read_lane(Feeder *f, Lane *lane) {
    const int index = (int)(lane - f->lanes);
    const uint64_t step = lane->next_step++;
    BatchSlot *slot = slot_of(f, step);
    const bool gives_cursor = index * f->options.ranks / f->options.mix.lanes == f->options.rank;
    LaneCursor unused, *after = gives_cursor ? &slot->input.cursor.lanes[index] : &unused;
    Error error;
    lane->is_busy = true;
    begin_task(f);
    const Status status =
        mix_read(f->mix, index, place_of(f, step), f->rows, slot->samples, after, &error);
    pthread_mutex_lock(&f->lock);
    slot->lanes_read++;
    lane->is_busy = status != OK;
    if (status == OK) return;
    slot->status = status;
    slot->error = error;
}

static void encode_rows(const Feeder *f, BatchSlot *slot, uint64_t place) {
    const FeederOptions *o = &f->options;
    const int rows = share_rows(f) / o->passes;
    const uint64_t base =
        rng_seeded(o->mix.seed, STREAM_AUGMENT).state + place + (uint64_t)f->rows.first;
    for (int pass = 0, i = 0; pass < o->passes; pass++) {
        for (int row = 0; row < rows; row++, i++) {
            const EncodeOptions options = {.augment = true, .key = rng_mix(base + (uint64_t)i)};
            model_encode(f->model, &slot->samples[i], options, slot->input.passes[pass], row);
        }
    }
}

static void encode_step(Feeder *f, Teacher *teacher) {
    const uint64_t step = f->next_to_encode++;
    BatchSlot *slot = slot_of(f, step);
    slot->lanes_read = 0;
    begin_task(f);
    if (slot->status == OK && teacher)
        slot->status = teacher_label(teacher, slot->samples, (size_t)share_rows(f), &slot->error);
    if (slot->status == OK) encode_rows(f, slot, place_of(f, step));
    slot->input.cursor.samples = place_of(f, step + 1);
    pthread_mutex_lock(&f->lock);
    slot->ready = true;
    if (step == f->taken) pthread_cond_signal(&f->slot_ready);
}

static void *work(void *context) {
    const LoaderThread *worker = context;
    Feeder *f = worker->feeder;
    pthread_mutex_lock(&f->lock);
    while (!f->stopping) {
        Lane *lane = lane_to_read(f);
        if (can_encode(f))
            encode_step(f, worker->teacher);
        else if (lane)
            read_lane(f, lane);
        else
            pthread_cond_wait(&f->work_to_do, &f->lock);
    }
    pthread_mutex_unlock(&f->lock);
    return NULL;
}

static Status allocate_slot(const Feeder *f, BatchSlot *slot, Error *err) {
    const int passes = f->options.passes;
    slot->samples = memory_aligned((size_t)share_rows(f), sizeof(Sample));
    slot->input.passes = calloc((size_t)passes, sizeof(Batch *));
    if (!slot->samples || !slot->input.passes) return error_no_memory(err);
    for (int pass = 0; pass < passes; pass++)
        TRY(batch_create(model_graph(f->model), share_rows(f) / passes, &slot->input.passes[pass],
                         err));
    return OK;
}

static Status start_workers(Feeder *f, Error *err) {
    const int slot_count = f->options.threads + SPARE_SLOTS;
    f->own_lanes = mix_lanes_of(f->mix, f->rows);
    f->slots = calloc((size_t)slot_count, sizeof(BatchSlot));
    f->workers = calloc((size_t)f->options.threads, sizeof(LoaderThread));
    if (!f->slots || !f->workers) return error_no_memory(err);
    f->slot_count = slot_count;
    for (int i = 0; i < slot_count; i++) TRY(allocate_slot(f, &f->slots[i], err));
    for (; f->worker_count < f->options.threads; f->worker_count++) {
        LoaderThread *worker = &f->workers[f->worker_count];
        worker->feeder = f;
        if (f->options.teachers) worker->teacher = f->options.teachers[f->worker_count];
        const int code = pthread_create(&worker->thread, NULL, work, worker);
        if (code != 0)
            return error_set(err, ERR_LIMIT, "cannot start a loader thread: %s", strerror(code));
    }
    return OK;
}

/* A CPU's cores are busy with the step, and one loader thread keeps up with eight of them. */
int feeder_default_threads(const Backend *backend, int cores) {
    if (backend->host_memory) return DIV_UP(backend->threads, 8);
    return CLAMP(cores - 1, 1, MAX_DEFAULT_THREADS);
}

Status feeder_start(const DataMix *sources, const Model *model, const FeederOptions *options,
                    const MixCursor *start, Feeder **out, Error *err) {
    *out = NULL;
    Feeder *f = malloc(sizeof *f);
    if (!f) return error_no_memory(err);
    const int share = options->mix.batch / options->ranks;
    *f = (Feeder){.model = model,
                  .options = *options,
                  .first_place = start->samples,
                  .rows = {options->rank * share, (options->rank + 1) * share},
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .slot_ready = PTHREAD_COND_INITIALIZER,
                  .work_to_do = PTHREAD_COND_INITIALIZER};
    Status status = mix_open(sources, &options->mix, start, &f->mix, err);
    if (status == OK) status = start_workers(f, err);
    if (status == OK)
        *out = f;
    else
        feeder_stop(f);
    return status;
}

void feeder_stop(Feeder *f) {
    if (!f) return;
    pthread_mutex_lock(&f->lock);
    f->stopping = true;
    pthread_cond_broadcast(&f->work_to_do);
    pthread_mutex_unlock(&f->lock);
    for (int i = 0; i < f->worker_count; i++) pthread_join(f->workers[i].thread, NULL);
    for (int i = 0; i < f->slot_count; i++) {
        Batch **passes = f->slots[i].input.passes;
        for (int pass = 0; passes && pass < f->options.passes; pass++) batch_free(passes[pass]);
        free(passes);
        free(f->slots[i].samples);
    }
    mix_close(f->mix);
    free(f->slots);
    free(f->workers);
    free(f);
}

Status feeder_wait(Feeder *f, Error *err) {
    pthread_mutex_lock(&f->lock);
    const BatchSlot *slot = slot_of(f, f->taken);
    while (!slot->ready) pthread_cond_wait(&f->slot_ready, &f->lock);
    pthread_mutex_unlock(&f->lock);
    return slot->status == OK ? OK : error_set(err, slot->status, "%s", slot->error.message);
}

Status feeder_take(Feeder *f, const StepInput **input, Error *err) {
    TRY(feeder_wait(f, err));
    pthread_mutex_lock(&f->lock);
    BatchSlot *slot = slot_of(f, f->taken++);
    slot->ready = false;
    pthread_mutex_unlock(&f->lock);
    pthread_cond_signal(&f->work_to_do);
    *input = &slot->input;
    return OK;
}
