#include "train/data/feeder.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STREAM_AUGMENT = 0x4147, SPARE_SLOTS = 3 };

typedef struct {
    StepInput input;
    Sample *samples;
    uint64_t first_place; /* Of samples[0] in the stream. */
    bool ready;
    Status status;
    Error error;
} BatchSlot;

typedef struct {
    Feeder *feeder;
    Teacher *teacher; /* Or NULL. */
    pthread_t thread;
} LoaderThread;

/* Step n since the start goes through slot n % slot_count. A worker reads the samples of a whole
 * step in its turn, and encodes them while others read. */
struct Feeder {
    Mix *mix;
    const Model *model;
    FeederOptions options;
    BatchSlot *slots;
    int slot_count;
    LoaderThread *workers;
    int worker_count;

    pthread_mutex_t reading; /* Guards the mix and `failed`. Taken before `lock`. */
    bool failed;

    pthread_mutex_t lock; /* Guards the rest, and each slot's `ready`. */
    pthread_cond_t slot_ready, slot_free;
    uint64_t claimed, taken;
    bool stopping;
};

/* NULL when the feeder is stopping. */
static BatchSlot *claim_slot(Feeder *f) {
    pthread_mutex_lock(&f->lock);
    /* The slot taken last is still in use. */
    while (!f->stopping && f->claimed + 1 >= f->taken + (uint64_t)f->slot_count)
        pthread_cond_wait(&f->slot_free, &f->lock);
    BatchSlot *slot = f->stopping ? NULL : &f->slots[f->claimed++ % (uint64_t)f->slot_count];
    pthread_mutex_unlock(&f->lock);
    return slot;
}

static Status read_share(Feeder *f, BatchSlot *slot) {
    const FeederOptions *o = &f->options;
    const size_t share = (size_t)o->passes * (size_t)o->rows;
    const size_t before = share * (size_t)o->rank, after = share * (size_t)(o->ranks - 1 - o->rank);
    slot->first_place = mix_tell(f->mix).samples + before;
    TRY(mix_next(f->mix, NULL, before, &slot->error));
    TRY(mix_next(f->mix, slot->samples, share, &slot->error));
    TRY(mix_next(f->mix, NULL, after, &slot->error));
    slot->input.cursor = mix_tell(f->mix);
    return OK;
}

static BatchSlot *read_next_step(Feeder *f) {
    pthread_mutex_lock(&f->reading);
    BatchSlot *slot = f->failed ? NULL : claim_slot(f);
    if (slot) {
        slot->status = read_share(f, slot);
        f->failed = slot->status != OK;
    }
    pthread_mutex_unlock(&f->reading);
    return slot;
}

static void encode_slot(const Feeder *f, BatchSlot *slot) {
    const FeederOptions *o = &f->options;
    const uint64_t base = rng_seeded(o->seed, STREAM_AUGMENT).state + slot->first_place;
    for (int pass = 0, i = 0; pass < o->passes; pass++) {
        for (int row = 0; row < o->rows; row++, i++) {
            const EncodeOptions options = {.augment = true, .key = rng_mix(base + (uint64_t)i)};
            model_encode(f->model, &slot->samples[i], options, slot->input.passes[pass], row);
        }
    }
}

static void *work(void *context) {
    const LoaderThread *worker = context;
    Feeder *f = worker->feeder;
    const size_t share = (size_t)f->options.passes * (size_t)f->options.rows;
    for (BatchSlot *slot; (slot = read_next_step(f));) {
        if (slot->status == OK && worker->teacher)
            slot->status = teacher_label(worker->teacher, slot->samples, share, &slot->error);
        if (slot->status == OK) encode_slot(f, slot);
        pthread_mutex_lock(&f->lock);
        slot->ready = true;
        pthread_cond_signal(&f->slot_ready);
        pthread_mutex_unlock(&f->lock);
    }
    return NULL;
}

static Status allocate_slot(const Feeder *f, BatchSlot *slot, Error *err) {
    const FeederOptions *o = &f->options;
    slot->samples = calloc((size_t)o->passes * (size_t)o->rows, sizeof(Sample));
    slot->input.passes = calloc((size_t)o->passes, sizeof(Batch *));
    if (!slot->samples || !slot->input.passes) return error_no_memory(err);
    for (int pass = 0; pass < o->passes; pass++)
        TRY(batch_create(model_graph(f->model), o->rows, &slot->input.passes[pass], err));
    return OK;
}

static Status start_workers(Feeder *f, Error *err) {
    const int slot_count = f->options.threads + SPARE_SLOTS;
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

Status feeder_start(Mix *mix, const Model *model, const FeederOptions *options, Feeder **out,
                    Error *err) {
    *out = NULL;
    Feeder *f = malloc(sizeof *f);
    if (!f) return error_no_memory(err);
    *f = (Feeder){.mix = mix,
                  .model = model,
                  .options = *options,
                  .reading = PTHREAD_MUTEX_INITIALIZER,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .slot_ready = PTHREAD_COND_INITIALIZER,
                  .slot_free = PTHREAD_COND_INITIALIZER};
    const Status status = start_workers(f, err);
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
    pthread_cond_broadcast(&f->slot_free);
    pthread_mutex_unlock(&f->lock);
    for (int i = 0; i < f->worker_count; i++) pthread_join(f->workers[i].thread, NULL);
    for (int i = 0; i < f->slot_count; i++) {
        Batch **passes = f->slots[i].input.passes;
        for (int pass = 0; passes && pass < f->options.passes; pass++) batch_free(passes[pass]);
        free(passes);
        free(f->slots[i].samples);
    }
    free(f->slots);
    free(f->workers);
    free(f);
}

Status feeder_wait(Feeder *f, Error *err) {
    pthread_mutex_lock(&f->lock);
    const BatchSlot *slot = &f->slots[f->taken % (uint64_t)f->slot_count];
    while (!slot->ready) pthread_cond_wait(&f->slot_ready, &f->lock);
    pthread_mutex_unlock(&f->lock);
    return slot->status == OK ? OK : error_set(err, slot->status, "%s", slot->error.message);
}

Status feeder_take(Feeder *f, const StepInput **input, Error *err) {
    TRY(feeder_wait(f, err));
    pthread_mutex_lock(&f->lock);
    BatchSlot *slot = &f->slots[f->taken++ % (uint64_t)f->slot_count];
    slot->ready = false;
    pthread_cond_signal(&f->slot_free);
    pthread_mutex_unlock(&f->lock);
    *input = &slot->input;
    return OK;
}
